// Compute waits for each upload, but uploads never wait for compute, so the third batch lands on the unread first.
#include <algorithm>

#include "twin.cuh"

constexpr int SLOTS = 2, BATCHES = 4;

const char* runCase(bool good) {
  cudaStream_t upload = newStream(), compute = newStream();
  int *slots[SLOTS], *results[BATCHES], *batches;
  cudaEvent_t consumed[SLOTS];
  for (int*& slot : slots) slot = deviceInts();
  for (int*& result : results) result = deviceInts();
  for (cudaEvent_t& event : consumed) cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaMallocHost(&batches, BATCHES * BYTES);
  for (int batch = 0; batch < BATCHES; batch++) std::fill_n(batches + batch * N, N, batch + 1);

  stall<<<1, 1, 0, compute>>>(STALL);
  for (int batch = 0; batch < BATCHES; batch++) {
    int slot = batch % SLOTS;
    if (good && batch >= SLOTS) cudaStreamWaitEvent(upload, consumed[slot]);
    cudaMemcpyAsync(slots[slot], batches + batch * N, BYTES, cudaMemcpyHostToDevice, upload);  // LATER
    waitFor(compute, upload);
    copy<<<N / 256, 256, 0, compute>>>(results[batch], slots[slot]);  // EARLIER
    cudaEventRecord(consumed[slot], compute);
  }
  return holds(results[0], 1);
}
