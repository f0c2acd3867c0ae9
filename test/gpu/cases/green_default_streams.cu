// Two green contexts both use the default stream, but each has its own. The event is recorded in the wrong context.
#include "green.cuh"

const char* runCase(bool good) {
  static const Green producer = newGreen(0), consumer = newGreen(1);
  int *data = deviceInts(), *result = deviceInts();
  cudaEvent_t filled;
  cudaEventCreateWithFlags(&filled, cudaEventDisableTiming);
  cudaMemset(data, 0, BYTES);
  cudaDeviceSynchronize();
  {
    Within scope(producer);
    stall<<<1, 1>>>(STALL);
    cudaMemsetAsync(data, 0xff, BYTES);  // EARLIER
  }
  DRIVER(cuGreenCtxRecordEvent)(good ? producer.handle : consumer.handle, filled);
  DRIVER(cuGreenCtxWaitEvent)(consumer.handle, filled);
  {
    Within scope(consumer);
    cudaMemcpyAsync(result, data, BYTES, cudaMemcpyDeviceToDevice);  // LATER
  }
  return holds(result, -1);
}
