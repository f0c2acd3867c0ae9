// Two streams order themselves through a flag in memory, which is raised before the work that it announces.
#include "driver_call.cuh"

const char* runCase(bool good) {
  cudaStream_t producer = newStream(), consumer = newStream();
  int *data = deviceInts(), *result = deviceInts(), *flag = deviceInts();
  auto address = reinterpret_cast<CUdeviceptr>(flag);
  cudaMemset(data, 0, BYTES);
  cudaMemset(flag, 0, BYTES);
  cudaDeviceSynchronize();
  if (!good) DRIVER(cuStreamWriteValue32)(producer, address, 1, 0);
  stall<<<1, 1, 0, producer>>>(STALL);
  cudaMemsetAsync(data, 0xff, BYTES, producer);  // EARLIER
  if (good) DRIVER(cuStreamWriteValue32)(producer, address, 1, 0);
  DRIVER(cuStreamWaitValue32)(consumer, address, 1, CU_STREAM_WAIT_VALUE_GEQ);
  cudaMemcpyAsync(result, data, BYTES, cudaMemcpyDeviceToDevice, consumer);  // LATER
  return holds(result, -1);
}
