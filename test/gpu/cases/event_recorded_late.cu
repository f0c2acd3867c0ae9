// A wait binds the event as it was last recorded; recording it again afterwards changes nothing.
#include "twin.cuh"

const char* runCase(bool good) {
  cudaStream_t producer = newStream(), consumer = newStream();
  int *data = deviceInts(), *result = deviceInts();
  cudaEvent_t ready;
  cudaEventCreateWithFlags(&ready, cudaEventDisableTiming);
  cudaMemsetAsync(data, 0, BYTES, producer);
  cudaEventRecord(ready, producer);
  stall<<<1, 1, 0, producer>>>(STALL);
  cudaMemsetAsync(data, 0xff, BYTES, producer);  // EARLIER
  if (good) cudaEventRecord(ready, producer);
  cudaStreamWaitEvent(consumer, ready);
  cudaEventRecord(ready, producer);
  cudaMemcpyAsync(result, data, BYTES, cudaMemcpyDeviceToDevice, consumer);  // LATER
  return holds(result, -1);
}
