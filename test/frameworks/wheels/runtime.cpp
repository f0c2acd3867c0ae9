// As much of CUDA's runtime as PyTorch needs to allocate, launch and capture, on the mock driver. It runs nothing.
// Its functions are declared here, since one library stands for the runtimes of CUDA 12 and 13.
#include <sys/mman.h>

#include <cstring>
#include <mutex>
#include <utility>

#include "../../agent/mock/scenario.h"

namespace {

constexpr size_t kCardBytes = size_t{1} << 30;
constexpr int kDevices = 2, kOutOfMemory = 2;

thread_local int currentDevice = 0;
thread_local CUstream launchStream;
std::map<const void*, mock::Kernel>& kernels = *new std::map<const void*, mock::Kernel>();

CUdeviceptr reserve(size_t size) {
  return reinterpret_cast<CUdeviceptr>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

template <class Target, class Value>
int answer(Target* target, Value value) {
  if (target) *target = (Target)value;
  return 0;
}

mock::Graph* captureOn(CUstream stream) { return stream ? mocked(stream).capture : nullptr; }

struct Dimensions {
  unsigned x, y, z;
};

}  // namespace

#define RUNTIME(name, ...)                            \
  extern "C" int mock_##name(__VA_ARGS__) asm(#name); \
  extern "C" int mock_##name(__VA_ARGS__)

RUNTIME(cudaGetDeviceCount, int* count) {
  static std::once_flag once;
  std::call_once(once, mock::initialise);
  return answer(count, kDevices);
}

// The mock driver's own, for a PyTorch without CUDA, would be found before PyTorch's.
RUNTIME(_ZN3c104cuda28device_count_ensure_non_zeroEv, void) {
  mock_cudaGetDeviceCount(nullptr);
  return kDevices;
}

// The fields up to `major` lie alike in both versions.
RUNTIME(cudaGetDeviceProperties, cudaDeviceProp* properties, int) {
  properties->totalGlobalMem = kCardBytes;
  properties->warpSize = 32;
  return answer(&properties->major, 9);
}
RUNTIME(cudaGetDeviceProperties_v2, cudaDeviceProp* properties, int device) {
  return mock_cudaGetDeviceProperties(properties, device);
}

RUNTIME(cudaGetDevice, int* device) { return answer(device, currentDevice); }
RUNTIME(cudaSetDevice, int device) {
  static const CUcontext first = mock::state().context;
  mock::state().context = device ? mock::kUnseenContext : first;
  return answer(&currentDevice, device);
}
RUNTIME(cudaDriverGetVersion, int* version) { return answer(version, 13020); }
RUNTIME(cudaMemGetInfo, size_t* free, size_t* total) { return answer(free, kCardBytes) | answer(total, kCardBytes); }
RUNTIME(cudaDeviceGetStreamPriorityRange, int* least, int* most) { return answer(least, 0) | answer(most, -1); }
RUNTIME(cudaStreamCreateWithPriority, CUstream* stream, unsigned flags) { return answer(stream, newStream(flags)); }
RUNTIME(cudaEventCreateWithFlags, CUevent* created) { return answer(created, new char); }

RUNTIME(cudaMalloc, void** address, size_t size) {
  return size > kCardBytes ? kOutOfMemory : answer(address, allocate(reserve(size), size));
}

RUNTIME(cudaFree, CUdeviceptr address) {
  CALL(cuMemFree_v2, address);
  return 0;
}

RUNTIME(cudaHostAlloc, void** address, size_t size) {
  answer(address, reserve(size));
  CALL(cuMemHostAlloc, address, size, 0);
  return 0;
}

RUNTIME(cudaStreamBeginCapture, CUstream stream, CUstreamCaptureMode mode) {
  mocked(stream).capture = new mock::Graph();
  CALL(cuStreamBeginCapture_v2, stream, mode);
  return 0;
}

RUNTIME(cudaStreamEndCapture, CUstream stream, CUgraph* graph) {
  answer(graph, std::exchange(mocked(stream).capture, nullptr));
  mocked(stream).lastNode = nullptr;
  CALL(cuStreamEndCapture, stream, graph);
  return 0;
}

RUNTIME(cudaStreamIsCapturing, CUstream stream, int* status) { return answer(status, captureOn(stream) != nullptr); }

RUNTIME(cudaStreamGetCaptureInfo, CUstream stream, int* status, uint64_t* id, CUgraph* graph) {
  return mock_cudaStreamIsCapturing(stream, status) | answer(id, captureOn(stream)) | answer(graph, captureOn(stream));
}
RUNTIME(cudaStreamGetCaptureInfo_v2, CUstream stream, int* status, uint64_t* id, CUgraph* graph) {
  return mock_cudaStreamGetCaptureInfo(stream, status, id, graph);
}

RUNTIME(cudaGraphGetNodes, CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return cuGraphGetNodes(graph, nodes, count);
}
RUNTIME(cudaGraphInstantiateWithFlags, CUgraphExec* exec) { return answer(exec, new char); }

RUNTIME(__cudaRegisterFunction, void*, const void* stub, const char* name) {
  kernels[stub].name = name;
  return 0;
}
RUNTIME(__cudaGetKernel, const void** kernel, const void* stub) { return answer(kernel, stub); }
RUNTIME(__cudaPushCallConfiguration, Dimensions, Dimensions, size_t, CUstream stream) {
  return answer(&launchStream, stream);
}

RUNTIME(cudaLaunchKernel, const void* stub) {
  launch(kernels.at(stub), launchStream, 0);
  return 0;
}
RUNTIME(__cudaLaunchKernel, const void* stub) { return mock_cudaLaunchKernel(stub); }
