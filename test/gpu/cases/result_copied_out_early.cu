// A worker thread copies a result out of pinned memory after waiting for the kernel, but not for the download.
#include <thread>
#include <vector>

#include "twin.cuh"

const char* runCase(bool good) {
  cudaStream_t s = newStream();
  int *device = deviceInts(), *pinned;
  cudaMallocHost(&pinned, BYTES);
  memset(pinned, 0, BYTES);
  std::vector<int> result(N);
  cudaEvent_t ready;
  cudaEventCreate(&ready);
  fill<<<N / 256, 256, 0, s>>>(device, 3);
  if (!good) cudaEventRecord(ready, s);
  stall<<<1, 1, 0, s>>>(STALL);
  cudaMemcpyAsync(pinned, device, BYTES, cudaMemcpyDeviceToHost, s);  // EARLIER
  if (good) cudaEventRecord(ready, s);
  std::thread([&] {
    cudaEventSynchronize(ready);
    memcpy(result.data(), pinned, BYTES);  // LATER
  }).join();
  cudaStreamSynchronize(s);
  return result[0] == 3 ? "intact" : "corrupted";
}
