// The runtime's device-wide wait covers the primary context from inside a green one, and a green one from outside.
#include "../cases/green.cuh"

const char* runCase(bool) {
  static const Green green = newGreen(0);
  cudaStream_t primary = newStream();
  int *data = deviceInts(), *relayed = deviceInts(), *result = deviceInts();
  stall<<<1, 1, 0, primary>>>(STALL);
  cudaMemsetAsync(data, 0xff, BYTES, primary);
  {
    Within scope(green);
    cudaDeviceSynchronize();
    stall<<<1, 1>>>(STALL);
    cudaMemcpyAsync(relayed, data, BYTES, cudaMemcpyDeviceToDevice);
  }
  cudaDeviceSynchronize();
  cudaMemcpyAsync(result, relayed, BYTES, cudaMemcpyDeviceToDevice, primary);
  return holds(result, -1);
}
