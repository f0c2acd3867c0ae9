#include "backends/cuda/subscriber/interposer/current_context.h"

#include <map>
#include <utility>

#include "backends/cuda/driver.h"
#include "backends/cuda/subscriber/subscriber.h"
#include "core/shared_state.h"

namespace memlane::interposer {
namespace {

// A device's primary context keeps its handle through a reset, but not its id.
struct Identity {
  CUcontext handle;
  unsigned long long id;
};

struct Met : std::map<CUcontext, Identity> {};

thread_local Identity current{};

[[gnu::cold, gnu::noinline]] CUcontext meet(unsigned long long id) {
  current = {nullptr, id};
  driver().cuCtxGetCurrent(&current.handle);
  Met& met = processState<Met>();
  const bool isReused =
      (Lock(), std::exchange(met.try_emplace(current.handle, current).first->second, current).id != id);
  if (isReused) deliverContextEnd(current.handle);
  return current.handle;
}

}  // namespace

[[gnu::hot]] CUcontext currentContext() {
  unsigned long long id;
  if (MEMLANE_RARELY(!driver().cuCtxGetId(nullptr, &id))) return nullptr;
  return MEMLANE_LIKELY(id == current.id && current.handle) ? current.handle : meet(id);
}

void endContext(CUcontext context) {
  deliverContextEnd(context);
  Lock lock;
  processState<Met>().erase(context);
}

}  // namespace memlane::interposer
