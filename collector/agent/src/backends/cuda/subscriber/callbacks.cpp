#include "backends/cuda/subscriber/callbacks.h"

#include <cerrno>

#include "backends/cuda/driver.h"
#include "backends/cuda/memory/allocations.h"
#include "backends/cuda/subscriber/hooks.h"
#include "backends/cuda/work/kernel_table.h"
#include "core/log/log.h"
#include "core/session.h"
#include "core/shared_state.h"
#include "core/stacks/modules.h"

namespace memlane {
namespace {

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

void buildRoutes() {
  Routes& routes = processState<Routes>();
  for (const Hook& hook : driverHooks()) {
    if (hook.callbackId >= routes.size()) routes.resize(hook.callbackId + 1);
    std::string_view symbol = hook.symbol;
    routes[hook.callbackId] = {hook, symbol.substr(0, symbol.find('_')), contains(symbol, "_pt"),
                               contains(symbol, "cuLaunchKernel")};
  }
}

}  // namespace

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

void enableCallbacks(decltype(cuptiEnableCallback)* enable, CUpti_SubscriberHandle subscriber) {
  buildRoutes();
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

}  // namespace memlane
