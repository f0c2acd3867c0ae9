// Two owners each release one buffer.
#include "twin.cuh"

const char* runCase(bool good) {
  int* first = deviceInts();
  int* second = good ? deviceInts() : first;
  cudaFree(first);  // EARLIER
  cudaError_t e = cudaFree(second);  // LATER
  return e ? cudaGetErrorName(e) : "intact";
}
