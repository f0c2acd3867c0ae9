// As much of the CUDA runtime as MXNet's storage needs, over the mock driver. It runs no kernel.
#include <cuda_runtime_api.h>
#include <unistd.h>

#include <atomic>

#include "scenario.h"

constexpr size_t kCardBytes = 1 << 30;

template <class Value, class Given>
static cudaError_t answer(Value* to, Given value) {
  [[maybe_unused]] static const bool initialised = (mock::initialise(), true);
  *to = static_cast<Value>(value);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaMemGetInfo(size_t* free, size_t* total) { return answer(free, *total = kCardBytes); }
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return answer(stream, newStream()); }
const char* cudaGetErrorString(cudaError_t) { return "out of memory"; }

cudaError_t cudaMalloc(void** memory, size_t size) {
  static std::atomic<CUdeviceptr> next{0x7e0000000000};
  return size > kCardBytes ? cudaErrorMemoryAllocation : answer(memory, pointer(allocate(next.fetch_add(size), size)));
}

cudaError_t cudaFree(void* memory) {
  CALL(cuMemFree_v2, reinterpret_cast<CUdeviceptr>(memory));
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  CALL(cuStreamSynchronize, stream);
  return cudaSuccess;
}

// One process uses the card: this one, with 300 MiB.
extern "C" int nvmlDeviceGetComputeRunningProcesses(void*, unsigned* count, uint64_t* processes) {
  *count = 1;
  if (processes) processes[0] = static_cast<uint64_t>(getpid()), processes[1] = 300 << 20;
  return 0;
}
