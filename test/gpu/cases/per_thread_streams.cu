// cudaStreamPerThread is one handle but another stream on every thread.
#include <thread>
#include "nvtx_pool.cuh"

const char* runCase(bool good) {
  Pool pool;
  int *result = deviceInts(), *temp = pool.take();
  fill<<<N / 256, 256>>>(temp, 1);
  cudaDeviceSynchronize();
  stall<<<1, 1, 0, cudaStreamPerThread>>>(STALL);
  copy<<<N / 256, 256, 0, cudaStreamPerThread>>>(result, temp);  // EARLIER
  if (good) cudaStreamSynchronize(cudaStreamPerThread);
  pool.give(temp);
  std::thread([&] {
    fill<<<N / 256, 256, 0, cudaStreamPerThread>>>(pool.take(), 7);  // LATER
    cudaStreamSynchronize(cudaStreamPerThread);
  }).join();
  return holds(result, 1);
}
