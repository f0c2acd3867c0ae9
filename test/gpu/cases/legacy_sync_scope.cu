// Synchronising the legacy stream covers blocking streams only.
#include "nvtx_pool.cuh"

const char* runCase(bool good) {
  Pool pool;
  cudaStream_t reader = newStream(good ? cudaStreamDefault : cudaStreamNonBlocking), writer = newStream();
  int *result = deviceInts(), *temp = pool.take();
  fill<<<N / 256, 256, 0, reader>>>(temp, 1);
  cudaDeviceSynchronize();
  stall<<<1, 1, 0, reader>>>(STALL);
  copy<<<N / 256, 256, 0, reader>>>(result, temp);  // EARLIER
  cudaStreamSynchronize(cudaStreamLegacy);
  pool.give(temp);
  fill<<<N / 256, 256, 0, writer>>>(pool.take(), 7);  // LATER
  return holds(result, 1);
}
