// Two readers record a block's one "last use" event, so the next tenant waits only for the second.
#include <cub/device/device_reduce.cuh>

#include "nvtx_pool.cuh"

const char* runCase(bool good) {
  Pool pool;
  cudaStream_t compute = newStream(), metrics = newStream(), backup = newStream();
  int *total = deviceInts(), *saved = deviceInts(), *scratch = deviceInts(), *values = pool.take();
  size_t scratchBytes = BYTES;
  cudaEvent_t lastUse;
  cudaEventCreateWithFlags(&lastUse, cudaEventDisableTiming);
  fill<<<N / 256, 256, 0, compute>>>(values, 1);
  waitFor(metrics, compute);
  waitFor(backup, compute);

  stall<<<1, 1, 0, metrics>>>(STALL);
  cub::DeviceReduce::Sum(scratch, scratchBytes, values, total, N, metrics);  // EARLIER
  cudaEventRecord(lastUse, metrics);
  copy<<<N / 256, 256, 0, backup>>>(saved, values);
  if (good) cudaStreamWaitEvent(backup, lastUse);
  cudaEventRecord(lastUse, backup);
  pool.give(values);

  int* next = pool.take();
  cudaStreamWaitEvent(compute, lastUse);
  fill<<<N / 256, 256, 0, compute>>>(next, 7);  // LATER
  return holds(total, N);
}
