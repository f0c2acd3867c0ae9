// Work on a blocking stream waits for the legacy stream, but synchronising an idle one does not.
#include "nvtx_pool.cuh"

const char* runCase(bool good) {
  Pool pool;
  cudaStream_t blocking = newStream(cudaStreamDefault), writer = newStream();
  int *result = deviceInts(), *temp = pool.take();
  fill<<<N / 256, 256>>>(temp, 1);
  cudaDeviceSynchronize();
  stall<<<1, 1>>>(STALL);
  copy<<<N / 256, 256>>>(result, temp);  // EARLIER
  if (good) stall<<<1, 1, 0, blocking>>>(1);
  cudaStreamSynchronize(blocking);
  pool.give(temp);
  fill<<<N / 256, 256, 0, writer>>>(pool.take(), 7);  // LATER
  return holds(result, 1);
}
