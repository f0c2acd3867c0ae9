// A wait's streams are swapped, so a batch of page copies overtakes the clearing of their cache.
#include "twin.cuh"

const char* runCase(bool good) {
  constexpr size_t PAGE = N / 16, PAGE_BYTES = PAGE * sizeof(int);
  cudaStream_t janitor = newStream(), loader = newStream();
  int *cache = deviceInts(), *prefix = deviceInts();
  fill<<<N / 256, 256, 0, loader>>>(prefix, 1);
  cudaStreamSynchronize(loader);

  stall<<<1, 1, 0, janitor>>>(STALL);
  cudaMemsetAsync(cache + N / 2, 0, BYTES / 2, janitor);  // EARLIER
  good ? waitFor(loader, janitor) : waitFor(janitor, loader);

  int* to[] = {cache + PAGE, cache + 5 * PAGE, cache + 11 * PAGE};
  int* from[] = {prefix, prefix + PAGE, prefix + 2 * PAGE};
  size_t sizes[] = {PAGE_BYTES, PAGE_BYTES, PAGE_BYTES};
  cudaMemcpyAttributes attributes{};
  attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
  cudaMemcpyBatchAsync(to, from, sizes, 3, attributes, loader);  // LATER
  return holds(to[2], 1);
}
