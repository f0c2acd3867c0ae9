// The driver calls InitializeInjection from the first cuInit. The agent then subscribes to CUPTI's callbacks.
#include <cupti.h>
#include <dlfcn.h>

#include <atomic>
#include <cerrno>

#include "cuda/allocations.h"
#include "cuda/cupti_search.h"
#include "cuda/driver.h"
#include "cuda/hooks.h"
#include "cuda/kernel_table.h"
#include "log/log.h"
#include "session.h"
#include "shared_state.h"
#include "stacks/modules.h"

namespace memlane {
namespace {

constexpr uint32_t kCupti12_4 = 22;

struct Route {
  Hook hook{};
  std::string_view name;
  bool perThread = false;
  bool launches = false;
};

struct Routes : std::vector<Route> {};

// The agent's own driver calls come back here too.
thread_local bool handling = false;

void dispatch(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  const Routes& routes = processState<Routes>();
  if (id >= routes.size() || !routes[id].hook.handle) return;
  const Route& route = routes[id];
  bool entering = data.callbackSite == CUPTI_API_ENTER;
  Hook::When when = route.hook.when;
  if (when != Hook::Around && entering != (when == Hook::OnEntry)) return;
  CUresult result = entering ? CUDA_SUCCESS : *static_cast<const CUresult*>(data.functionReturnValue);
  if (when == Hook::OnSuccess && result != CUDA_SUCCESS) return;
  checkDeadline();
  Call call{route.name, data.context, result, entering, route.perThread, route.launches ? data.symbolName : nullptr};
  route.hook.handle(call, data.functionParams);
}

[[gnu::hot]] void CUPTIAPI onCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (handling || !isAttached()) return;
  handling = true;
  int programErrno = errno;
  try {
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API) dispatch(id, *static_cast<const CUpti_CallbackData*>(data));
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
      onContextDestroyed(static_cast<const CUpti_ResourceData*>(data)->context);
    }
    // The runtime can unload code without a call that is seen.
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) forgetKernelHandles();
  } catch (const std::exception& error) {
    warn(std::string("recording stopped: ") + error.what());
    closeLog(Ending::Fault);
  }
  errno = programErrno;
  handling = false;
}

void buildRoutes() {
  Routes& routes = processState<Routes>();
  for (const Hook& hook : driverHooks()) {
    if (hook.callbackId >= routes.size()) routes.resize(hook.callbackId + 1);
    std::string_view symbol = hook.symbol;
    routes[hook.callbackId] = {hook, symbol.substr(0, symbol.find('_')), contains(symbol, "_pt"),
                               contains(symbol, "cuLaunchKernel")};
  }
}

template <class Function>
Function* lookUp(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

void enableCallbacks(decltype(cuptiEnableCallback)* enable, CUpti_SubscriberHandle subscriber) {
  enable(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  enable(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
  for (const Route& route : processState<Routes>()) {
    if (!route.hook.handle ||
        enable(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, route.hook.callbackId) == CUPTI_SUCCESS) {
      continue;
    }
    if (driverSymbol(route.hook.symbol)) {
      note(NoteKind::Notice, "CUPTI is older than the driver; calls from a newer CUDA than CUPTI's would be missed.");
    }
  }
}

// Returns what stands in the way, or nothing.
std::string subscribe() {
  std::string obstacle =
      "CUPTI was not found; install the CUDA toolkit or the nvidia-cuda-cupti wheel, or set MEMLANE_CUPTI to "
      "libcupti.so";
  for (const std::string& path : cuptiCandidates()) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (!library) continue;
    auto getVersion = lookUp<decltype(cuptiGetVersion)>(library, "cuptiGetVersion");
    auto join = lookUp<decltype(cuptiSubscribe)>(library, "cuptiSubscribe");
    auto enable = lookUp<decltype(cuptiEnableCallback)>(library, "cuptiEnableCallback");
    uint32_t version = 0;
    if (!getVersion || !join || !enable || getVersion(&version) != CUPTI_SUCCESS || version < kCupti12_4) {
      obstacle = path + " is not the CUPTI of CUDA 12.4 or later";
      continue;
    }
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = join(&subscriber, onCallback, nullptr);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
      return "CUPTI is already taken by another tool, such as Nsight or a profiler that started first";
    }
    if (result == CUPTI_SUCCESS) {
      enableCallbacks(enable, subscriber);
      return "";
    }
    obstacle = path + " does not work with this driver (CUPTI error " + std::to_string(result) + ")";
  }
  return obstacle;
}

}  // namespace
}  // namespace memlane

extern "C" MEMLANE_EXPORT int InitializeInjection() {
  using namespace memlane;
  static std::atomic<bool> begun{false};
  if (begun.exchange(true) || !beginSession()) return 1;
  driver();
  buildRoutes();
  if (std::string obstacle = subscribe(); !obstacle.empty()) {
    warn("not recording: " + obstacle);
    note(NoteKind::NotChecked, "Nothing was recorded: " + obstacle + ".");
    closeLog(Ending::NoCallbacks);
    return 1;
  }
  frameworks::initialise();
  return 1;
}
