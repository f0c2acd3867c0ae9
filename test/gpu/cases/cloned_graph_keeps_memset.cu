// A cloned graph gets a new accumulator in its kernel node, while its memset node keeps the old one.
#include "nvtx_pool.cuh"

__global__ void accumulate(int* sums) { sums[blockIdx.x * 256 + threadIdx.x]++; }

const char* runCase(bool good) {
  Pool pool;
  cudaStream_t s = newStream();
  int *own = deviceInts(), *borrowed = pool.take(), *sums = borrowed;
  void* args[] = {&sums};
  cudaKernelNodeParams add{reinterpret_cast<void*>(accumulate), dim3(N / 256), dim3(256), 0, args};
  cudaMemsetParams zero{sums, 0, 0, sizeof(int), N, 1};
  cudaGraph_t prototype, clone;
  cudaGraphNode_t zeroNode, addNode, clonedZero, clonedAdd;
  cudaGraphCreate(&prototype, 0);
  cudaGraphAddMemsetNode(&zeroNode, prototype, nullptr, 0, &zero);  // EARLIER
  cudaGraphAddKernelNode(&addNode, prototype, &zeroNode, 1, &add);

  cudaGraphClone(&clone, prototype);
  cudaGraphNodeFindInClone(&clonedZero, zeroNode, clone);
  cudaGraphNodeFindInClone(&clonedAdd, addNode, clone);
  zero.dst = sums = own;
  cudaGraphKernelNodeSetParams(clonedAdd, &add);
  if (good) cudaGraphMemsetNodeSetParams(clonedZero, &zero);
  cudaGraphExec_t exec;
  cudaGraphInstantiate(&exec, clone);
  cudaGraphDestroy(prototype);
  pool.give(borrowed);

  int* other = pool.take();
  fill<<<N / 256, 256, 0, s>>>(other, 7);
  cudaGraphLaunch(exec, s);  // LATER
  return holds(other, 7);
}
