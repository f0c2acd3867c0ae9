// Destroying a stream does not wait for it.
#include "nvtx_pool.cuh"

const char* runCase(bool good) {
  Pool pool;
  cudaStream_t job = newStream(), worker = newStream();
  int *result = deviceInts(), *temp = pool.take();
  fill<<<N / 256, 256, 0, job>>>(temp, 1);
  cudaDeviceSynchronize();
  stall<<<1, 1, 0, job>>>(STALL);
  copy<<<N / 256, 256, 0, job>>>(result, temp);  // EARLIER
  if (good) waitFor(worker, job);
  cudaStreamDestroy(job);
  pool.give(temp);
  fill<<<N / 256, 256, 0, worker>>>(pool.take(), 7);  // LATER
  return holds(result, 1);
}
