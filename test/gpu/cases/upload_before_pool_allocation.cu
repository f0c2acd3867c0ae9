// An upload waits for an event from before its target was drawn from an explicit pool, whose last tenant is busy.
#include <algorithm>
#include "twin.cuh"

cudaMemPool_t newPool() {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t pool;
  cudaMemPoolCreate(&pool, &properties);
  return pool;
}

void useScratch(cudaMemPool_t pool, cudaStream_t stream) {
  int* scratch;
  cudaMallocFromPoolAsync(&scratch, BYTES, pool, stream);
  stall<<<1, 1, 0, stream>>>(STALL);
  fill<<<N / 256, 256, 0, stream>>>(scratch, 7);
  cudaFreeAsync(scratch, stream);
}

const char* runCase(bool good) {
  cudaMemPool_t pool = newPool();
  cudaStream_t compute = newStream(), upload = newStream();
  cudaEvent_t ready;
  cudaEventCreateWithFlags(&ready, cudaEventDisableTiming);
  int *host, *batch;
  cudaMallocHost(&host, BYTES);
  std::fill_n(host, N, 1);
  cudaEventRecord(ready, compute);
  useScratch(pool, compute);
  cudaMallocFromPoolAsync(&batch, BYTES, pool, compute);  // EARLIER
  if (good) cudaEventRecord(ready, compute);
  cudaStreamWaitEvent(upload, ready);
  cudaMemcpyAsync(batch, host, BYTES, cudaMemcpyHostToDevice, upload);  // LATER
  return holds(batch, 1);
}
