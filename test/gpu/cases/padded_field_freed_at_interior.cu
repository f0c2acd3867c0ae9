// A field's pointer is advanced past its ghost rows, and that pointer is later the one freed.
#include "twin.cuh"

const char* runCase(bool good) {
  constexpr size_t GHOST_ROWS = 2, ROWS = 1024, COLUMNS = 1000;
  char* base;
  size_t pitch;
  cudaMallocPitch(&base, &pitch, COLUMNS * sizeof(int), ROWS + 2 * GHOST_ROWS);  // EARLIER
  char* interior = base + GHOST_ROWS * pitch;
  cudaMemset2D(interior, pitch, 0, COLUMNS * sizeof(int), ROWS);
  cudaDeviceSynchronize();
  cudaError_t e = cudaFree(good ? base : interior);  // LATER
  return e ? cudaGetErrorName(e) : "intact";
}
