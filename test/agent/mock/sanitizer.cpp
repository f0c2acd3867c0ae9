// A mock of the Sanitizer API, over the same mock driver as CUPTI's. The two number the driver's calls alike.
#include <sanitizer_callbacks.h>
#include <sanitizer_patching.h>

#include <cstdlib>
#include <set>

#include "mock.h"

namespace {

Sanitizer_CallbackFunc subscriber;
std::set<CUmodule> patched;
bool isLaunching = false;
const void* launchData;

void relay(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain != CUPTI_CB_DOMAIN_DRIVER_API) return;
  auto& call = *static_cast<const CUpti_CallbackData*>(data);
  auto site = call.callbackSite == CUPTI_API_ENTER ? SANITIZER_API_ENTER : SANITIZER_API_EXIT;
  Sanitizer_CallbackData relayed{site,    call.functionName, call.functionParams, call.functionReturnValue,
                                 nullptr, call.context};
  subscriber(nullptr, SANITIZER_CB_DOMAIN_DRIVER_API, id, &relayed);
}

const void* startKernel(mock::Kernel& kernel, CUgraphNode node, uint64_t grid) {
  Sanitizer_GraphNodeLaunchData inGraph{};
  inGraph.node = node;
  inGraph.nodeType = CU_GRAPH_NODE_TYPE_KERNEL;
  Sanitizer_LaunchData& launch = inGraph.launchData;
  launch.context = mock::state().context;
  launch.module = reinterpret_cast<CUmodule>(&kernel);
  launch.functionName = kernel.name;
  launch.gridId = grid;
  isLaunching = true;
  if (node) subscriber(nullptr, SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN, &inGraph);
  if (!node) subscriber(nullptr, SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN, &launch);
  isLaunching = false;
  return patched.count(launch.module) ? launchData : nullptr;
}

}  // namespace

SanitizerResult sanitizerSubscribe(Sanitizer_SubscriberHandle*, Sanitizer_CallbackFunc callback, void*) {
  subscriber = callback;
  mock::state().callback = relay;
  mock::state().startKernel = startKernel;
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerEnableCallback(uint32_t enable, Sanitizer_SubscriberHandle, Sanitizer_CallbackDomain domain,
                                        Sanitizer_CallbackId id) {
  if (domain == SANITIZER_CB_DOMAIN_DRIVER_API) mock::state().enabled.at(id) = enable;
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerEnableDomain(uint32_t enable, Sanitizer_SubscriberHandle, Sanitizer_CallbackDomain) {
  mock::state().enabled.assign(mock::kCallNumbers, enable);
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerAddPatches(const void*, CUcontext) {
  return getenv("MOCK_UNPATCHABLE") ? SANITIZER_ERROR_NOT_SUPPORTED : SANITIZER_SUCCESS;
}

SanitizerResult sanitizerPatchInstructions(Sanitizer_InstructionId, CUmodule, const char*) {
  return sanitizerAddPatches(nullptr, nullptr);
}

SanitizerResult sanitizerPatchModule(CUmodule module) {
  // The real one deadlocks here, unless the launch is on the default stream.
  if (isLaunching) abort();
  patched.insert(module);
  return SANITIZER_SUCCESS;
}

SanitizerResult sanitizerSetLaunchCallbackData(Sanitizer_LaunchHandle, CUfunction, Sanitizer_StreamHandle,
                                               const void* data) {
  launchData = data;
  return SANITIZER_SUCCESS;
}
