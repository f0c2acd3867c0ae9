// A histogram is accumulated into recycled memory that nobody cleared.
#include "twin.cuh"

__global__ void count(int* bins) { atomicAdd(bins + threadIdx.x, 1); }

const char* runCase(bool good) {
  cudaStream_t s = newStream();
  int *scratch, *bins;
  cudaMallocAsync(&scratch, BYTES, s);
  fill<<<N / 256, 256, 0, s>>>(scratch, 7);
  cudaFreeAsync(scratch, s);
  cudaMallocAsync(&bins, BYTES, s);  // EARLIER
  if (good) cudaMemsetAsync(bins, 0, BYTES, s);
  count<<<4, 256, 0, s>>>(bins);  // LATER
  return holds(bins, 4);
}
