// The legacy stream waits for blocking streams only.
#include "twin.cuh"

const char* runCase(bool good) {
  cudaStream_t producer = newStream(good ? cudaStreamDefault : cudaStreamNonBlocking);
  int *data = deviceInts(), *result = deviceInts();
  cudaMemset(data, 0, BYTES);
  cudaDeviceSynchronize();
  stall<<<1, 1, 0, producer>>>(STALL);
  cudaMemsetAsync(data, 0xff, BYTES, producer);  // EARLIER
  cudaMemcpyAsync(result, data, BYTES, cudaMemcpyDeviceToDevice);  // LATER
  return holds(result, -1);
}
