// A device vector grows into a new allocation, and an update through a cursor into the old one is lost.
#include "twin.cuh"

const char* runCase(bool good) {
  cudaStream_t stream = newStream();
  int *elements, *grown;
  cudaMallocAsync(&elements, 2 * BYTES, stream);
  fill<<<2 * N / 256, 256, 0, stream>>>(elements, 1);
  int* cursor = elements + N;
  cudaMallocAsync(&grown, 4 * BYTES, stream);
  cudaMemcpyAsync(grown, elements, 2 * BYTES, cudaMemcpyDeviceToDevice, stream);
  cudaFreeAsync(elements, stream);  // EARLIER
  if (good) cursor = grown + N;
  fill<<<N / 256, 256, 0, stream>>>(cursor, 2);  // LATER
  return holds(grown + N, 2);
}
