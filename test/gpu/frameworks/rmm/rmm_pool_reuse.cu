// RMM's pool takes a buffer back on the buffer's own stream, while another stream has yet to read it.
#include <rmm/device_uvector.hpp>
#include <rmm/mr/cuda_memory_resource.hpp>
#include <rmm/mr/pool_memory_resource.hpp>
#include "../../cases/twin.cuh"

const char* runCase(bool good) {
  rmm::mr::pool_memory_resource pool{rmm::mr::cuda_memory_resource{}, 16 * BYTES};
  cudaStream_t owner = newStream(), side = newStream();
  rmm::device_uvector<int> result(N, side, pool);
  {
    rmm::device_uvector<int> input(N, owner, pool);
    fill<<<N / 256, 256, 0, owner>>>(input.data(), 1);
    waitFor(side, owner);
    stall<<<1, 1, 0, side>>>(STALL);
    copy<<<N / 256, 256, 0, side>>>(result.data(), input.data());  // EARLIER
    if (good) waitFor(owner, side);
  }
  rmm::device_uvector<int> next(N, owner, pool);
  fill<<<N / 256, 256, 0, owner>>>(next.data(), 7);  // LATER
  return holds(result.data(), 1);
}
