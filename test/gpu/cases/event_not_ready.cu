// A pool polls its event once and hands the block out whatever the answer.
#include <algorithm>
#include "nvtx_pool.cuh"

const char* runCase(bool good) {
  int* pinned;
  cudaMallocHost(&pinned, BYTES);
  Pool pool(pinned);
  cudaStream_t upload = newStream();
  cudaEvent_t done;
  cudaEventCreateWithFlags(&done, cudaEventDisableTiming);
  int *result = deviceInts(), *staging = pool.take();
  std::fill_n(staging, N, 1);
  stall<<<1, 1, 0, upload>>>(STALL);
  cudaMemcpyAsync(result, staging, BYTES, cudaMemcpyHostToDevice, upload);  // EARLIER
  cudaEventRecord(done, upload);
  pool.give(staging);
  while (cudaEventQuery(done) == cudaErrorNotReady && good) {}
  std::fill_n(pool.take(), N, 7);  // LATER
  return holds(result, 1);
}
