#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <utility>

#include "mock.h"

namespace mock {

State& state() {
  static State* const state = new State();
  return *state;
}

void initialise() {
  const char* path = getenv("CUDA_INJECTION64_PATH");
  if (path) reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
}

static void report(CUpti_CallbackId id, const char* symbol, const void* parameters,
                   const std::function<CUresult()>& body) {
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData data{};
  data.functionName = symbol;
  data.functionParams = parameters;
  data.functionReturnValue = &result;
  data.context = state().context;
  auto announce = [&](CUpti_ApiCallbackSite site) {
    data.callbackSite = site;
    if (state().enabled[id]) state().callback(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  };
  announce(CUPTI_API_ENTER);
  if (body) result = body();
  announce(CUPTI_API_EXIT);
}

void report(CUpti_CallbackId id, const void* parameters, const std::function<CUresult()>& body) {
  report(id, nullptr, parameters, body);
}

void reportNewer(const char* symbol, const void* parameters) {
  static std::map<std::string_view, CUpti_CallbackId> ids;
  report(ids.emplace(symbol, kCallNumbers - 1 - ids.size()).first->second, symbol, parameters, {});
}

void destroyContext() {
  CUpti_ResourceData data{};
  data.context = state().context;
  state().callback(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING, &data);
}

void readAsDriver(const char* memory, size_t size) {
  char copy[64];
  memcpy(copy, memory, size);
}

}  // namespace mock

// For programs that are no scenarios.
extern "C" void mockPin(void* buffer, size_t size) {
  mock::initialise();
  cuMemHostAlloc_params allocation{&buffer, size, 0};
  mock::report(CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc, &allocation, {});
}

extern "C" void mockCopy(void* buffer, size_t size, bool download) {
  cuMemcpyDtoHAsync_v2_params down{buffer, 0x1000, size, nullptr};
  cuMemcpyHtoDAsync_v2_params up{0x1000, buffer, size, nullptr};
  if (download) return mock::report(CUPTI_DRIVER_TRACE_CBID_cuMemcpyDtoHAsync_v2, &down, {});
  mock::report(CUPTI_DRIVER_TRACE_CBID_cuMemcpyHtoDAsync_v2, &up, {});
}

// c10::cuda::device_count_ensure_non_zero(), which a PyTorch without CUDA lacks.
extern "C" int8_t _ZN3c104cuda28device_count_ensure_non_zeroEv() { return 1; }

namespace {

template <class Target, class Value>
CUresult answer(Target* target, Value value) {
  *target = (Target)value;
  return CUDA_SUCCESS;
}

CUcontext outerContext;

mock::Node& node(CUgraphNode handle) { return *reinterpret_cast<mock::Node*>(handle); }
mock::Graph& graph(CUgraph handle) { return *reinterpret_cast<mock::Graph*>(handle); }

// The first version of each parameter struct is a prefix of the later ones.
template <class Parameters>
CUresult nodeParameters(CUgraphNode handle, Parameters* parameters) {
  memcpy(parameters, node(handle).parameters.reserved1, sizeof *parameters);
  return CUDA_SUCCESS;
}

CUresult kernelName(void* handle, bool fromLibrary, const char** name) {
  auto& kernel = *static_cast<mock::Kernel*>(handle);
  return kernel.fromLibrary == fromLibrary ? answer(name, kernel.name) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult parameterInfo(void* handle, bool fromLibrary, size_t index, size_t* offset, size_t* size) {
  auto& kernel = *static_cast<mock::Kernel*>(handle);
  if (kernel.fromLibrary != fromLibrary) return CUDA_ERROR_INVALID_HANDLE;
  if (index >= kernel.parameterSizes.size()) return CUDA_ERROR_INVALID_VALUE;
  *offset = 0;
  for (size_t i = 0; i < index; i++) *offset += (kernel.parameterSizes[i] + 7) / 8 * 8;
  return answer(size, kernel.parameterSizes[index]);
}

}  // namespace

// clang-format off
CUresult cuInit(unsigned) { return getenv("MOCK_NO_GPU") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS; }
CUresult cuGetErrorName(CUresult, const char** name) { return answer(name, "CUDA_ERROR_INVALID_VALUE"); }
CUresult cuDriverGetVersion(int* version) { *version = 12080; return CUDA_SUCCESS; }
CUresult cuDeviceGetName(char* name, int, CUdevice) { strcpy(name, "Mock GPU"); return CUDA_SUCCESS; }
CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice d) { memset(uuid, 0xa0 + d, sizeof *uuid); return CUDA_SUCCESS; }
CUresult cuDeviceGetPCIBusId(char*, int, CUdevice) { return CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return answer(bytes, 1 << 30); }
CUresult cuMemGetInfo(size_t* free, size_t*) { return answer(free, 12345); }
CUresult cuMemGetAddressRange(CUdeviceptr*, size_t* size, CUdeviceptr) { return answer(size, 4096); }
CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned*, int* isActive) { return answer(isActive, true); }
CUresult cuCtxGetCurrent(CUcontext* context) { return answer(context, mock::state().context); }
CUresult cuCtxGetDevice(CUdevice* device) { return answer(device, mock::state().context == mock::kUnseenContext); }
CUresult cuCtxPushCurrent(CUcontext c) { return answer(&outerContext, std::exchange(mock::state().context, c)); }
CUresult cuCtxPopCurrent(CUcontext* c) { return answer(c, std::exchange(mock::state().context, outerContext)); }
CUresult cuStreamGetFlags(CUstream s, unsigned* flags) { return answer(flags, ((mock::Stream*)s)->flags); }
CUresult cuFuncGetName(const char** name, CUfunction f) { return kernelName(f, false, name); }
CUresult cuKernelGetName(const char** name, CUkernel k) { return kernelName(k, true, name); }
CUresult cuFuncGetParamInfo(CUfunction f, size_t i, size_t* at, size_t* n) { return parameterInfo(f, false, i, at, n); }
CUresult cuKernelGetParamInfo(CUkernel k, size_t i, size_t* at, size_t* n) { return parameterInfo(k, true, i, at, n); }
CUresult cuGraphNodeGetType(CUgraphNode n, CUgraphNodeType* type) { return answer(type, node(n).parameters.type); }
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode n, CUgraph* child) { return answer(child, node(n).child); }
CUresult cuGraphKernelNodeGetParams(CUgraphNode n, CUDA_KERNEL_NODE_PARAMS* p) { return nodeParameters(n, p); }
CUresult cuGraphMemsetNodeGetParams(CUgraphNode n, CUDA_MEMSET_NODE_PARAMS* p) { return nodeParameters(n, p); }
CUresult cuGraphMemAllocNodeGetParams(CUgraphNode n, CUDA_MEM_ALLOC_NODE_PARAMS* p) { return nodeParameters(n, p); }
CUresult cuGraphMemFreeNodeGetParams(CUgraphNode n, CUdeviceptr* p) { return nodeParameters(n, p); }
CUresult cuGraphEventRecordNodeGetEvent(CUgraphNode n, CUevent* p) { return nodeParameters(n, p); }
// clang-format on

extern "C" CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return getenv("MOCK_CUDA_12") ? CUDA_ERROR_NOT_SUPPORTED : answer(device, context == mock::kUnseenContext);
}

CUresult cuStreamGetCtx(CUstream handle, CUcontext* context) {
  CUcontext owner = reinterpret_cast<mock::Stream*>(handle)->context;
  return owner ? answer(context, owner) : cuCtxGetCurrent(context);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** results, CUdeviceptr address) {
  if (attributes[0] == CU_POINTER_ATTRIBUTE_DEVICE_POINTER) return answer((CUdeviceptr*)results[0], address);
  for (unsigned i = 0; i < count && address == mock::state().moduleVariable; i++) {
    *static_cast<unsigned*>(results[i]) = attributes[i] == CU_POINTER_ATTRIBUTE_MAPPED ? 1 : CU_MEMORYTYPE_DEVICE;
  }
  return CUDA_SUCCESS;
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  cuLaunchHostFunc_params parameters{stream, function, data};
  mock::report(CUPTI_DRIVER_TRACE_CBID_cuLaunchHostFunc, &parameters, [&] {
    mock::state().hostFunctions.push_back([=] { function(data); });
    return CUDA_SUCCESS;
  });
  return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph handle, CUgraphNode* nodes, size_t* count) {
  if (nodes) memcpy(nodes, graph(handle).nodes.data(), *count * sizeof *nodes);
  return answer(count, graph(handle).nodes.size());
}

CUresult cuGraphNodeFindInClone(CUgraphNode* twin, CUgraphNode original, CUgraph clone) {
  for (mock::Node* candidate : graph(clone).nodes) {
    if (candidate->original == &node(original)) return answer(twin, candidate);
  }
  return CUDA_ERROR_INVALID_VALUE;
}

extern "C" CUresult cuGraphGetEdges_v2(CUgraph handle, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* data,
                                       size_t* count) {
  for (size_t i = 0; from && i < *count; i++) {
    answer(from + i, graph(handle).edges[i].first);
    answer(to + i, graph(handle).edges[i].second);
    if (graph(handle).edges[i].second == graph(handle).awaitsStart)
      data[i].from_port = CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER;
    if (graph(handle).edges[i].second == graph(handle).startsEarly)
      data[i].type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
  }
  return answer(count, graph(handle).edges.size());
}

extern "C" CUresult cuStreamGetCaptureInfo_v3(CUstream handle, CUstreamCaptureStatus* status, cuuint64_t*, CUgraph*,
                                              const CUgraphNode** nodes, const CUgraphEdgeData**, size_t* count) {
  auto& stream = *reinterpret_cast<mock::Stream*>(handle);
  if (handle == CU_STREAM_PER_THREAD || !stream.capture) return answer(status, CU_STREAM_CAPTURE_STATUS_NONE);
  *nodes = &stream.lastNode;
  *count = stream.lastNode ? 1 : 0;
  return answer(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
}
