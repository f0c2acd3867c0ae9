// The only file that knows the host side of NVIDIA's Sanitizer API.
#include "backends/cuda/subscriber/sanitizer/callbacks.h"

#include <sanitizer_callbacks.h>
#include <sanitizer_patching.h>

#include <set>

#include "backends/cuda/driver.h"
#include "backends/cuda/footprints/device_code.h"
#include "backends/cuda/footprints/modules.h"
#include "backends/cuda/footprints/watch.h"
#include "backends/cuda/footprints/watch_post.h"
#include "backends/cuda/subscriber/library_search.h"
#include "backends/cuda/subscriber/numbered_hooks.h"
#include "backends/cuda/subscriber/subscriber.h"
#include "core/log/log.h"
#include "core/shared_state.h"
#include "core/symbols.h"

namespace memlane {
namespace {

constexpr std::pair<Sanitizer_CallbackDomain, Sanitizer_CallbackId> kOtherCallbacks[] = {
    {SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING},
    {SANITIZER_CB_DOMAIN_RESOURCE, SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING},
    {SANITIZER_CB_DOMAIN_LAUNCH, SANITIZER_CBID_LAUNCH_BEGIN},
    {SANITIZER_CB_DOMAIN_GRAPHS, SANITIZER_CBID_GRAPHS_NODE_LAUNCH_BEGIN},
};

constexpr std::pair<Sanitizer_InstructionId, const char*> kPatches[] = {
    {SANITIZER_INSTRUCTION_GLOBAL_MEMORY_ACCESS, "OnAccess"},
    {SANITIZER_INSTRUCTION_MEMCPY_ASYNC, "OnAsyncCopy"},
#if CUDA_VERSION >= 13000
    {SANITIZER_INSTRUCTION_BULK_COPY_GLOBAL_TO_SHARED, "OnBulkLoad"},
    {SANITIZER_INSTRUCTION_BULK_COPY_SHARED_TO_GLOBAL, "OnBulkStore"},
    {SANITIZER_INSTRUCTION_BULK_REDUCTION_SHARED_TO_GLOBAL, "OnBulkReduction"},
#endif
};

struct {
  decltype(sanitizerSubscribe)* subscribe;
  decltype(sanitizerEnableCallback)* enable;
  decltype(sanitizerEnableDomain)* enableDomain;
  decltype(sanitizerAddPatches)* addPatches;
  decltype(sanitizerPatchInstructions)* patchInstructions;
  decltype(sanitizerPatchModule)* patchModule;
  decltype(sanitizerSetLaunchCallbackData)* setLaunchData;
} api;

struct ContextsWithPatches : std::set<CUcontext> {};

bool patchModule(CUcontext context, CUmodule module) {
  const bool isFirst = (Lock(), processState<ContextsWithPatches>().insert(context).second);
  SanitizerResult result = isFirst ? api.addPatches(memlane_patch_image, context) : SANITIZER_SUCCESS;
  for (auto [instruction, patch] : kPatches) {
    if (result == SANITIZER_SUCCESS) result = api.patchInstructions(instruction, module, patch);
  }
  if (result == SANITIZER_SUCCESS) result = api.patchModule(module);
  if (result != SANITIZER_SUCCESS && isFirst) {
    warn("kernels are not watched: the Sanitizer API cannot patch them here (error " + std::to_string(result) + ")");
  }
  return result == SANITIZER_SUCCESS;
}

// A kernel that is not watched is still told so, if its module is patched.
void onKernel(const Sanitizer_LaunchData& launch, CUgraphNode node) {
  const footprints::StartingKernel kernel{node, launch.context, launch.functionName, launch.gridId};
  const void* data = footprints::dataFor(kernel);
  const bool isSet = footprints::isPatched(launch.module) &&
                     api.setLaunchData(launch.hLaunch, launch.function, launch.hStream, data) == SANITIZER_SUCCESS;
  footprints::noteStarting(kernel, isSet && data);
}

void onContextEnd(CUcontext context) {
  footprints::forgetWatchPost(context);
  deliverContextEnd(context);
  Lock lock;
  processState<ContextsWithPatches>().erase(context);
}

void SANITIZERAPI onCallback(void*, Sanitizer_CallbackDomain domain, Sanitizer_CallbackId id, const void* data) {
  if (domain == SANITIZER_CB_DOMAIN_DRIVER_API) {
    auto& call = *static_cast<const Sanitizer_CallbackData*>(data);
    const Hook& hook = numberedHook(id, call.functionName);
    if (!hook.handle) return;
    Phase phase = call.callbackSite == SANITIZER_API_ENTER ? Phase::Before : Phase::After;
    auto* result = static_cast<const CUresult*>(call.functionReturnValue);
    deliverCall(hook, {phase, call.context, call.functionParams, result, nullptr});
  } else if (domain == SANITIZER_CB_DOMAIN_LAUNCH) {
    onKernel(*static_cast<const Sanitizer_LaunchData*>(data), nullptr);
  } else if (domain == SANITIZER_CB_DOMAIN_GRAPHS) {
    auto& node = *static_cast<const Sanitizer_GraphNodeLaunchData*>(data);
    if (node.nodeType == CU_GRAPH_NODE_TYPE_KERNEL) onKernel(node.launchData, node.node);
  } else if (id == SANITIZER_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    onContextEnd(static_cast<const Sanitizer_ResourceContextData*>(data)->context);
  } else if (id == SANITIZER_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
    footprints::forgetModule(static_cast<const Sanitizer_ResourceModuleData*>(data)->module);
    deliverModuleUnload();
  }
}

bool lookUpApi(void* library) {
  return lookUp(api.subscribe, library, "sanitizerSubscribe") &&
         lookUp(api.enable, library, "sanitizerEnableCallback") &&
         lookUp(api.enableDomain, library, "sanitizerEnableDomain") &&
         lookUp(api.addPatches, library, "sanitizerAddPatches") &&
         lookUp(api.patchInstructions, library, "sanitizerPatchInstructions") &&
         lookUp(api.patchModule, library, "sanitizerPatchModule") &&
         lookUp(api.setLaunchData, library, "sanitizerSetLaunchCallbackData");
}

void enableCallbacks(Sanitizer_SubscriberHandle subscriber) {
  for (auto [domain, id] : kOtherCallbacks) api.enable(1, subscriber, domain, id);
  api.enableDomain(1, subscriber, SANITIZER_CB_DOMAIN_DRIVER_API);
  const bool knowsAll = chooseCallbacks([&](uint32_t id, bool enabled) {
    return api.enable(enabled, subscriber, SANITIZER_CB_DOMAIN_DRIVER_API, id) == SANITIZER_SUCCESS;
  });
  if (!knowsAll) {
    note(NoteKind::Notice, "The Sanitizer API is older than the driver; calls from a newer CUDA would be missed.");
  }
}

}  // namespace

std::string subscribeToSanitizer() {
  std::string obstacle =
      "NVIDIA's Sanitizer API was not found; run `pip install nvidia-cuda-sanitizer-api`, or set MEMLANE_SANITIZER to "
      "libsanitizer-public.so";
  for (const std::string& path : sanitizerCandidates()) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (!library || !lookUpApi(library)) continue;
    Sanitizer_SubscriberHandle subscriber;
    if (SanitizerResult result = api.subscribe(&subscriber, onCallback, nullptr); result != SANITIZER_SUCCESS) {
      obstacle =
          path + " does not work with this driver, or beside another tool (error " + std::to_string(result) + ")";
      continue;
    }
    footprints::usePatcher(patchModule);
    enableCallbacks(subscriber);
    return "";
  }
  return obstacle;
}

}  // namespace memlane
