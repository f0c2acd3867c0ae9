// A host function says that its own stream has got that far, and nothing about any other.
#include <atomic>
#include "nvtx_pool.cuh"

const char* runCase(bool good) {
  Pool pool;
  cudaStream_t compute = newStream(), idle = newStream(), worker = newStream();
  int *result = deviceInts(), *temp = pool.take();
  fill<<<N / 256, 256, 0, compute>>>(temp, 1);
  cudaDeviceSynchronize();
  stall<<<1, 1, 0, compute>>>(STALL);
  copy<<<N / 256, 256, 0, compute>>>(result, temp);  // EARLIER
  std::atomic<bool> done{false};
  cudaLaunchHostFunc(good ? compute : idle, [](void* flag) { *static_cast<std::atomic<bool>*>(flag) = true; }, &done);
  while (!done) {}
  pool.give(temp);
  fill<<<N / 256, 256, 0, worker>>>(pool.take(), 7);  // LATER
  return holds(result, 1);
}
