// The only file that knows CUPTI's callback API.
#include "backends/cuda/subscriber/cupti/callbacks.h"

#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <cupti_version.h>

#include <array>

#include "backends/cuda/driver.h"
#include "backends/cuda/subscriber/library_search.h"
#include "backends/cuda/subscriber/subscriber.h"
#include "core/log/log.h"
#include "core/symbols.h"

namespace memlane {
namespace {

constexpr uint32_t kCupti12_4 = 22;

struct Callback {
  CUpti_CallbackId id;
  const char* symbol;
};

constexpr Callback kCallbacks[] = {
#define MEMLANE_HOOK(_symbol, symbol, ...) {CUPTI_DRIVER_TRACE_CBID##_symbol, symbol}
#include "backends/cuda/subscriber/hook_list.h"
};

// Filled before any callback is enabled.
std::array<Hook, CUPTI_DRIVER_TRACE_CBID_SIZE> hookById;

[[gnu::hot]] void CUPTIAPI onCallback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) {
    if (id >= hookById.size() || !hookById[id].handle) return;
    auto& call = *static_cast<const CUpti_CallbackData*>(data);
    Phase phase = call.callbackSite == CUPTI_API_ENTER ? Phase::Before : Phase::After;
    auto* result = static_cast<const CUresult*>(call.functionReturnValue);
    deliverCall(hookById[id], {phase, call.context, call.functionParams, result, call.symbolName});
  } else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    deliverContextEnd(static_cast<const CUpti_ResourceData*>(data)->context);
  } else if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    deliverModuleUnload();
  }
}

void enableCallbacks(decltype(cuptiEnableCallback)* enable, CUpti_SubscriberHandle subscriber) {
  for (auto [id, symbol] : kCallbacks) hookById[id] = hookFor(symbol);
  enable(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  enable(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING);
  for (auto [id, symbol] : kCallbacks) {
    if (enable(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id) != CUPTI_SUCCESS && driverSymbol(symbol)) {
      note(NoteKind::Notice, "CUPTI is older than the driver; calls from a newer CUDA than CUPTI's would be missed.");
    }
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
    uint32_t version = 0;
    if (!lookUp(getVersion, library, "cuptiGetVersion") || !lookUp(join, library, "cuptiSubscribe") ||
        !lookUp(enable, library, "cuptiEnableCallback") || getVersion(&version) != CUPTI_SUCCESS ||
        version < kCupti12_4) {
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

}  // namespace memlane
