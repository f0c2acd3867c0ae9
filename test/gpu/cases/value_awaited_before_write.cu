// A consumer waits for a flag whose write is queued later. The producer then refills the buffer too soon.
#include "driver_call.cuh"

const char* runCase(bool good) {
  cudaStream_t producer = newStream(), consumer = newStream();
  int *data = deviceInts(), *result = deviceInts(), *flag = deviceInts();
  auto address = reinterpret_cast<CUdeviceptr>(flag);
  cudaMemset(flag, 0, BYTES);
  stall<<<1, 1>>>(1);  // Loading it behind the wait would never end.
  cudaDeviceSynchronize();
  DRIVER(cuStreamWaitValue32)(consumer, address, 1, CU_STREAM_WAIT_VALUE_GEQ);
  stall<<<1, 1, 0, consumer>>>(STALL);
  cudaMemcpyAsync(result, data, BYTES, cudaMemcpyDeviceToDevice, consumer);  // EARLIER
  cudaMemsetAsync(data, 0xff, BYTES, producer);
  DRIVER(cuStreamWriteValue32)(producer, address, 1, 0);
  if (good) waitFor(producer, consumer);
  cudaMemsetAsync(data, 0, BYTES, producer);  // LATER
  return holds(result, -1);
}
