// A plain cudaMemcpy waits when it ends on the host, but not between two device buffers.
#include "nvtx_pool.cuh"

const char* runCase(bool good) {
  Pool pool;
  cudaStream_t worker = newStream();
  int *result = deviceInts(), *temp = pool.take(), probe;
  fill<<<N / 256, 256>>>(temp, 1);
  cudaDeviceSynchronize();
  stall<<<1, 1>>>(STALL);
  cudaMemcpy(result, temp, BYTES, cudaMemcpyDeviceToDevice);  // EARLIER
  if (good) cudaMemcpy(&probe, result, sizeof probe, cudaMemcpyDeviceToHost);
  pool.give(temp);
  fill<<<N / 256, 256, 0, worker>>>(pool.take(), 7);  // LATER
  return holds(result, 1);
}
