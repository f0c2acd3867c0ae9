// A copy within a managed pool that prefers no location runs behind the host, unlike one within pinned memory.
#include "twin.cuh"

const char* runCase(bool good) {
  cudaStream_t producer = newStream(), consumer = newStream();
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypeManaged;
  cudaMemPool_t pool;
  cudaMemPoolCreate(&pool, &properties);
  int *source, *data, *result = deviceInts();
  cudaMallocFromPoolAsync(&source, BYTES, pool, producer);
  cudaMallocFromPoolAsync(&data, BYTES, pool, producer);
  fill<<<N / 256, 256, 0, producer>>>(source, 1);
  fill<<<N / 256, 256, 0, producer>>>(data, 0);
  cudaDeviceSynchronize();
  stall<<<1, 1, 0, producer>>>(STALL);
  cudaMemcpyAsync(data, source, BYTES, cudaMemcpyDefault, producer);  // EARLIER
  if (good) waitFor(consumer, producer);
  cudaMemcpyAsync(result, data, BYTES, cudaMemcpyDefault, consumer);  // LATER
  return holds(result, 1);
}
