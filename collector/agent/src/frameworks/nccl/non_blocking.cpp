#include "frameworks/nccl/non_blocking.h"

#include <algorithm>
#include <set>

#include "core/shared_state.h"
#include "core/stacks/modules.h"
#include "core/stacks/native_stack.h"

namespace memlane {
namespace {

struct DeferringModules : std::set<std::string> {};

// The module of the thread's outermost function, apart from the system's that start it.
struct ThreadOrigin {
  std::string path;

  ThreadOrigin() {
    constexpr std::string_view kSystem[] = {"/libc.", "/libc-", "/libpthread", "/libstdc++"};
    const std::vector<uintptr_t> callers = nativeCallers();
    for (auto caller = callers.rbegin(); caller != callers.rend(); ++caller) {
      path = moduleHolding(*caller).path;
      if (std::none_of(std::begin(kSystem), std::end(kSystem), [&](auto name) { return contains(path, name); })) return;
    }
  }
};

}  // namespace

void onCallDeferred(const void* function) {
  std::string path = moduleHolding(reinterpret_cast<uintptr_t>(function)).path;
  Lock lock;
  processState<DeferringModules>().insert(std::move(path));
}

bool launchesDeferredCalls() {
  const std::string& origin = threadState<ThreadOrigin>().path;
  Lock lock;
  return processState<DeferringModules>().count(origin);
}

}  // namespace memlane
