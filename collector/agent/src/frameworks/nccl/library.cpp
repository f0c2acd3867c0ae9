#include "frameworks/nccl/library.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "core/stacks/modules.h"
#include "core/stacks/native_stack.h"

namespace memlane::nccl {
namespace {

struct Listed : Library {
  const Listed* next;
};

std::atomic<const Listed*> latest{nullptr};
thread_local std::optional<bool> isOwn;

// The module of the thread's outermost function, apart from the system's that start it.
uintptr_t threadOrigin() {
  constexpr std::string_view kSystem[] = {"/libc.", "/libc-", "/libpthread", "/libstdc++"};
  const std::vector<uintptr_t> callers = nativeCallers();
  for (auto caller = callers.rbegin(); caller != callers.rend(); ++caller) {
    const Module module = moduleHolding(*caller);
    const auto isNamed = [&](std::string_view name) { return contains(module.path, name); };
    if (std::none_of(std::begin(kSystem), std::end(kSystem), isNamed)) return module.loadBias;
  }
  return 0;
}

[[gnu::cold, gnu::noinline]] bool findWhetherOwn() {
  const uintptr_t origin = threadOrigin();
  const Listed* library = latest;
  while (library && library->loadBias != origin) library = library->next;
  return *(isOwn = library != nullptr);
}

}  // namespace

const Library& addLibrary(const Library& library) { return *(latest = new Listed{library, latest}); }

bool isOwnThread() { return isOwn ? *isOwn : findWhetherOwn(); }

}  // namespace memlane::nccl
