// Two streams paste tiles side by side into a pitched image, and the left one pastes its halo columns too.
#include "twin.cuh"

constexpr int ROWS = 512, TILE = 500, HALO = 8;

const char* runCase(bool good) {
  cudaStream_t left = newStream(), right = newStream();
  int *leftTile = deviceInts(), *rightTile = deviceInts(), *image;
  size_t pitch, tilePitch = (TILE + HALO) * sizeof(int), tileWidth = TILE * sizeof(int);
  cudaMallocPitch(&image, &pitch, 2 * tileWidth, ROWS);
  fill<<<N / 256, 256, 0, left>>>(leftTile, 1);
  fill<<<N / 256, 256, 0, right>>>(rightTile, 2);
  cudaDeviceSynchronize();
  size_t leftWidth = good ? tileWidth : tilePitch;
  stall<<<1, 1, 0, left>>>(STALL);
  cudaMemcpy2DAsync(image, pitch, leftTile, tilePitch, leftWidth, ROWS, cudaMemcpyDefault, left);  // EARLIER
  cudaMemcpy2DAsync(image + TILE, pitch, rightTile, tilePitch, tileWidth, ROWS, cudaMemcpyDefault, right);  // LATER
  return holds(image + TILE, 2);
}
