// A solver's status buffer is allocated and written on every call, and never read. Nothing is corrupted.
#include "twin.cuh"

__global__ void solve(int* matrix, int* info) { *info = ++matrix[0] < 0; }

const char* runCase(bool good) {
  cudaStream_t s = newStream();
  int *matrix = deviceInts(), *kept = deviceInts();
  fill<<<N / 256, 256, 0, s>>>(matrix, 0);
  for (int call = 0; call < 20; call++) {
    int* info = kept;
    if (!good) cudaMallocAsync(&info, sizeof(int), s);  // EARLIER
    solve<<<1, 1, 0, s>>>(matrix, info);  // LATER
    if (!good) cudaFreeAsync(info, s);
  }
  return holds(matrix, 20);
}
