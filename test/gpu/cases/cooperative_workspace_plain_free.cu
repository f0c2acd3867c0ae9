// A workspace moved to an explicit pool, but its owner still counts on cudaFree to wait for the solver.
#include <cooperative_groups.h>

#include <cstdint>

#include "twin.cuh"

__global__ void solve(int* result, const int* workspace) {
  auto grid = cooperative_groups::this_grid();
  for (long long t = clock64(); clock64() - t < STALL;) {
  }
  grid.sync();
  result[grid.thread_rank()] = workspace[grid.thread_rank()];
}

const char* runCase(bool good) {
  cudaMemPoolProps props{};
  props.allocType = cudaMemAllocationTypePinned;
  props.location = {cudaMemLocationTypeDevice, 0};
  cudaMemPool_t pool;
  cudaMemPoolCreate(&pool, &props);
  uint64_t keepAll = UINT64_MAX;
  cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keepAll);
  cudaStream_t solver = newStream(), assembly = newStream();
  int *result = deviceInts(), *workspace, *next;
  cudaMallocFromPoolAsync(&workspace, BYTES, pool, assembly);
  fill<<<N / 256, 256, 0, assembly>>>(workspace, 1);
  cudaStreamSynchronize(assembly);

  void* args[] = {&result, &workspace};
  cudaLaunchCooperativeKernel(solve, 4, 256, args, 0, solver);  // EARLIER
  if (good) cudaStreamSynchronize(solver);
  cudaFree(workspace);  // LATER
  cudaMallocFromPoolAsync(&next, BYTES, pool, assembly);
  fill<<<N / 256, 256, 0, assembly>>>(next, 7);
  return holds(result, 1);
}
