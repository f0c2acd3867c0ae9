#include "backends/cuda/subscriber/interposer/teardown.h"

#include <map>
#include <utility>

#include "backends/cuda/contexts.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/subscriber/interposer/wrappers.h"

namespace memlane::interposer {
namespace {

// A device's primary context keeps its handle through a reset, but not its id.
struct Identity {
  CUcontext handle;
  unsigned long long id;
};

struct Met : std::map<CUcontext, Identity> {};

thread_local Identity current{};

void end(CUcontext context) {
  deliverContextEnd(context);
  Lock lock;
  processState<Met>().erase(context);
}

[[gnu::cold, gnu::noinline]] CUcontext meet(unsigned long long id) {
  current = {nullptr, id};
  driver().cuCtxGetCurrent(&current.handle);
  Met& met = processState<Met>();
  const bool isReused =
      (Lock(), std::exchange(met.try_emplace(current.handle, current).first->second, current).id != id);
  if (isReused) deliverContextEnd(current.handle);
  return current.handle;
}

// cuCtxDestroy and cuGreenCtxDestroy. The end is delivered first, since the handle may be reused at once.
template <int kSymbol>
struct Destroy {
  static inline CUresult (*real)(CUcontext);

  static CUresult call(CUcontext context) {
    if (isDelivering()) end(context);
    return real(context);
  }
};

// Only the last release ends a primary context.
template <int kSymbol>
struct Release {
  static inline CUresult (*real)(CUdevice);

  static CUresult call(CUdevice device) {
    const CUresult result = real(device);
    unsigned flags;
    int isActive = true;
    if (isDelivering()) driver().cuDevicePrimaryCtxGetState(device, &flags, &isActive);
    if (isActive) return result;
    if (CUcontext context = primaryHandle(device)) end(context);
    return result;
  }
};

template <class Wrapper>
void* wrap(void* function) {
  return substitute(Wrapper::call, Wrapper::real, function);
}

constexpr std::pair<std::string_view, void* (*)(void*)> kWrappers[] = {
    {"cuCtxDestroy", wrap<Destroy<0>>},
    {"cuCtxDestroy_v2", wrap<Destroy<1>>},
    {"cuGreenCtxDestroy", wrap<Destroy<2>>},
    {"cuDevicePrimaryCtxRelease", wrap<Release<0>>},
    {"cuDevicePrimaryCtxRelease_v2", wrap<Release<1>>},
    {"cuDevicePrimaryCtxReset", wrap<Release<2>>},
    {"cuDevicePrimaryCtxReset_v2", wrap<Release<3>>},
};

}  // namespace

void* teardownWrapperFor(std::string_view symbol, void* function) {
  for (auto [known, wrap] : kWrappers) {
    if (known == symbol) return wrap(function);
  }
  return nullptr;
}

[[gnu::hot]] CUcontext currentContext() {
  unsigned long long id;
  if (MEMLANE_RARELY(!driver().cuCtxGetId(nullptr, &id))) return nullptr;
  return MEMLANE_LIKELY(id == current.id && current.handle) ? current.handle : meet(id);
}

}  // namespace memlane::interposer
