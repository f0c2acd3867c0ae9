// The only file that knows CUPTI's callback API.
#include "backends/cuda/subscriber/cupti/callbacks.h"

#include <cupti_callbacks.h>
#include <cupti_version.h>

#include "backends/cuda/subscriber/library_search.h"
#include "backends/cuda/subscriber/numbered_hooks.h"
#include "backends/cuda/subscriber/subscriber.h"
#include "core/log/log.h"
#include "core/symbols.h"

namespace memlane {
namespace {

constexpr uint32_t kCupti12_4 = 22;

[[gnu::hot]] void CUPTIAPI onCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    auto& call = *static_cast<const CUpti_CallbackData*>(data);
    const Hook& hook = numberedHook(id, call.functionName);
    if (!hook.handle) return;
    Phase phase = call.callbackSite == CUPTI_API_ENTER ? Phase::Before : Phase::After;
    auto* result = static_cast<const CUresult*>(call.functionReturnValue);
    deliverCall(hook, {phase, call.context, call.functionParams, result, call.symbolName});
  } else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    deliverContextEnd(static_cast<const CUpti_ResourceData*>(data)->context);
  } else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    deliverModuleUnload();
  }
}

void enableCallbacks(decltype(cuptiEnableCallback)* enable, CUpti_SubscriberHandle subscriber) {
  enable(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  enable(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
  const bool knowsAll = chooseCallbacks([&](uint32_t id, bool enabled) {
    return enable(enabled, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id) == CUPTI_SUCCESS;
  });
  if (!knowsAll) {
    note(NoteKind::Notice, "CUPTI is older than the driver; calls from a newer CUDA than CUPTI's would be missed.");
  }
}

}  // namespace

std::string subscribeToCupti() {
  std::string obstacle =
      "CUPTI was not found; install the CUDA toolkit or the nvidia-cuda-cupti wheel, or set MEMLANE_CUPTI to "
      "libcupti.so";
  for (const std::string& path : cuptiCandidates()) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (!library) continue;
    decltype(cuptiGetVersion)* getVersion;
    decltype(cuptiSubscribe)* join;
    decltype(cuptiEnableCallback)* enable;
    decltype(cuptiEnableDomain)* enableDomain;
    uint32_t version = 0;
    if (!lookUp(getVersion, library, "cuptiGetVersion") || !lookUp(join, library, "cuptiSubscribe") ||
        !lookUp(enable, library, "cuptiEnableCallback") || !lookUp(enableDomain, library, "cuptiEnableDomain") ||
        getVersion(&version) != CUPTI_SUCCESS || version < kCupti12_4) {
      obstacle = path + " is not the CUPTI of CUDA 12.4 or later";
      continue;
    }
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = join(&subscriber, onCallback, nullptr);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
      return "CUPTI is already taken by another tool, such as Nsight or a profiler that started first";
    }
    if (result == CUPTI_SUCCESS) {
      enableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
      enableCallbacks(enable, subscriber);
      return "";
    }
    obstacle = path + " does not work with this driver (CUPTI error " + std::to_string(result) + ")";
  }
  return obstacle;
}

}  // namespace memlane
