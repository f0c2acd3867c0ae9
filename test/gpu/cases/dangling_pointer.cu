// A buffer is read through a pointer that outlived it, after another operator has borrowed its bytes.
#include "twin.cuh"

const char* runCase(bool good) {
  cudaStream_t s = newStream();
  int *result = deviceInts(), *saved, *scratch;
  cudaMallocAsync(&saved, BYTES, s);
  fill<<<N / 256, 256, 0, s>>>(saved, 1);
  if (!good) cudaFreeAsync(saved, s);
  cudaMallocAsync(&scratch, BYTES, s);
  fill<<<N / 256, 256, 0, s>>>(scratch, 7);
  cudaFreeAsync(scratch, s);  // EARLIER
  copy<<<N / 256, 256, 0, s>>>(result, saved);  // LATER
  if (good) cudaFreeAsync(saved, s);
  return holds(result, 1);
}
