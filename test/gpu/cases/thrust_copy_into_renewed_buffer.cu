// A helper thread renews a pool buffer without recording its "ready" event again; Thrust then fills it.
#include <thrust/copy.h>
#include <thrust/execution_policy.h>

#include <thread>

#include "twin.cuh"

const char* runCase(bool good) {
  cudaMemPoolProps props{};
  props.allocType = cudaMemAllocationTypePinned;
  props.location = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t pool;
  cudaMemPoolCreate(&pool, &props);
  cudaStream_t owner = newStream(), compute = newStream();
  cudaEvent_t ready;
  cudaEventCreateWithFlags(&ready, cudaEventDisableTiming);
  int *source = deviceInts(), *buffer;
  fill<<<N / 256, 256, 0, compute>>>(source, 1);
  cudaMallocFromPoolAsync(&buffer, BYTES, pool, owner);
  cudaEventRecord(ready, owner);

  std::thread([&] {
    stall<<<1, 1, 0, owner>>>(STALL);
    fill<<<N / 256, 256, 0, owner>>>(buffer, 7);
    cudaFreeAsync(buffer, owner);
    cudaMallocFromPoolAsync(&buffer, BYTES, pool, owner);  // EARLIER
    if (good) cudaEventRecord(ready, owner);
  }).join();

  cudaStreamWaitEvent(compute, ready);
  thrust::copy(thrust::cuda::par_nosync.on(compute), source, source + N, buffer);  // LATER
  return holds(buffer, 1);
}
