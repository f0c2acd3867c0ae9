// A prepared 3D copy is submitted after the lease on its source, which the pool scrubs, has ended.
#include "nvtx_pool.cuh"

void scrubAndGive(Pool& pool, int* block, cudaStream_t s) {
  cudaMemsetAsync(block, 0, BYTES, s);
  pool.give(block);  // EARLIER
}

cudaMemcpy3DParms planCrop(int* to, int* volume) {
  constexpr size_t ROW = 128 * sizeof(int);
  cudaMemcpy3DParms crop{};
  crop.srcPtr = make_cudaPitchedPtr(volume, ROW, ROW, 128);
  crop.srcPos = make_cudaPos(ROW / 4, 32, 16);
  crop.dstPtr = make_cudaPitchedPtr(to, ROW / 2, ROW / 2, 64);
  crop.extent = make_cudaExtent(ROW / 2, 64, 32);
  crop.kind = cudaMemcpyDeviceToDevice;
  return crop;
}

const char* runCase(bool good) {
  Pool pool;
  cudaStream_t s = newStream();
  int *result = deviceInts(), *volume = pool.take();
  fill<<<N / 256, 256, 0, s>>>(volume, 1);
  cudaMemcpy3DParms crop = planCrop(result, volume);
  if (!good) scrubAndGive(pool, volume, s);
  cudaMemcpy3DAsync(&crop, s);  // LATER
  if (good) scrubAndGive(pool, volume, s);
  return holds(result, 1);
}
