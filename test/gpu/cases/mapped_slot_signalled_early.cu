// A host function tells the loader thread that a mapped slot is free, but a second pass follows it.
#include <algorithm>
#include <future>
#include <thread>

#include "nvtx_pool.cuh"

void announce(void* consumed) { static_cast<std::promise<void>*>(consumed)->set_value(); }

const char* runCase(bool good) {
  int *pinned, *mapped;
  cudaHostAlloc(&pinned, BYTES, cudaHostAllocMapped);
  Pool pool(pinned);
  cudaStream_t s = newStream();
  int *inputs = deviceInts(), *labels = deviceInts(), *slot = pool.take();
  std::fill_n(slot, N, 1);
  cudaHostGetDevicePointer(&mapped, slot, 0);
  std::promise<void> consumed;
  std::future<void> slotFree = consumed.get_future();

  copy<<<N / 256, 256, 0, s>>>(inputs, mapped);
  if (!good) cudaLaunchHostFunc(s, announce, &consumed);
  stall<<<1, 1, 0, s>>>(STALL);
  copy<<<N / 256, 256, 0, s>>>(labels, mapped);  // EARLIER
  if (good) cudaLaunchHostFunc(s, announce, &consumed);

  std::thread loader([&] {
    slotFree.wait();
    pool.give(slot);
    std::fill_n(pool.take(), N, 7);  // LATER
  });
  loader.join();
  return holds(labels, 1);
}
