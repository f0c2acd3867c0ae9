// A tensor's deleter takes the device alias of mapped host memory for device memory.
#include "twin.cuh"

const char* runCase(bool good) {
  int *host, *alias;
  cudaHostAlloc(&host, BYTES, cudaHostAllocMapped | cudaHostAllocPortable);  // EARLIER
  cudaHostGetDevicePointer(&alias, host, 0);
  fill<<<N / 256, 256>>>(alias, 1);
  cudaDeviceSynchronize();
  cudaPointerAttributes where;
  cudaPointerGetAttributes(&where, alias);
  bool onDevice = good ? where.type == cudaMemoryTypeDevice : where.devicePointer != nullptr;
  cudaError_t e = onDevice ? cudaFree(alias) : cudaFreeHost(host);  // LATER
  return e ? cudaGetErrorName(e) : "intact";
}
