#include "backends/cuda/footprints/modules.h"

#include <mutex>
#include <unordered_map>

#include "backends/cuda/driver.h"
#include "core/shared_state.h"

namespace memlane::footprints {
namespace {

Patcher patcher = nullptr;

// Whether each is patched. One that is listed stays as it is.
struct Modules : std::unordered_map<CUmodule, bool> {
  // Patching loads and unloads modules of its own.
  std::recursive_mutex mutex;
};

}  // namespace

void usePatcher(Patcher chosen) { patcher = chosen; }

bool canWatch() { return patcher; }

bool patch(CUcontext context, CUmodule module) {
  Modules& modules = processState<Modules>();
  std::lock_guard guard(modules.mutex);
  if (!module) return false;
  if (auto known = modules.find(module); known != modules.end()) return known->second;
  const bool patched = patcher(context, module);
  return modules[module] = patched;
}

bool isPatched(CUmodule module) {
  Modules& modules = processState<Modules>();
  std::lock_guard guard(modules.mutex);
  auto known = modules.find(module);
  return known != modules.end() && known->second;
}

void keepAsItIs(CUmodule module) {
  Modules& modules = processState<Modules>();
  std::lock_guard guard(modules.mutex);
  modules.try_emplace(module, false);
}

void forgetModule(CUmodule module) {
  Modules& modules = processState<Modules>();
  std::lock_guard guard(modules.mutex);
  modules.erase(module);
}

CUmodule moduleOf(CUfunction function) {
  CUmodule module;
  if (driver().cuFuncGetModule(&module, function)) return module;
  const bool isKernel = driver().cuKernelGetFunction(&function, reinterpret_cast<CUkernel>(function));
  return isKernel && driver().cuFuncGetModule(&module, function) ? module : nullptr;
}

}  // namespace memlane::footprints
