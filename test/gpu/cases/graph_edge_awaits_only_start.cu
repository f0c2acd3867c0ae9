// A graph's edge leaves a kernel's launch-completion port, so what lies beyond it need not wait for that kernel's end.
#include "twin.cuh"

__global__ void slowCopy(int* to, const int* from) {
  for (long long t = clock64(); clock64() - t < STALL;) {}
  *to = *static_cast<const volatile int*>(from);
}

const char* runCase(bool good) {
  cudaStream_t stream = newStream();
  int *data = deviceInts(), *result = deviceInts();
  cudaMemset(data, 0xff, BYTES);
  cudaDeviceSynchronize();
  long long cycles = 1;
  void *copyArguments[] = {&result, &data}, *stallArguments[] = {&cycles};
  cudaKernelNodeParams copying{reinterpret_cast<void*>(slowCopy), 1, 1, 0, copyArguments};
  cudaKernelNodeParams stalling{reinterpret_cast<void*>(stall), 1, 1, 0, stallArguments};
  cudaMemsetParams clearing{data, 0, 0, 4, N, 1};
  cudaGraph_t graph;
  cudaGraphNode_t reader, next, clearer;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddKernelNode(&reader, graph, nullptr, 0, &copying);  // EARLIER
  cudaGraphAddKernelNode(&next, graph, nullptr, 0, &stalling);
  cudaGraphEdgeData edge{};
  if (!good) edge.from_port = cudaGraphKernelNodePortLaunchCompletion;
  cudaGraphAddDependencies(graph, &reader, &next, &edge, 1);
  cudaGraphAddMemsetNode(&clearer, graph, &next, 1, &clearing);  // LATER
  cudaGraphExec_t exec;
  cudaGraphInstantiate(&exec, graph);
  cudaGraphLaunch(exec, stream);
  return holds(result, -1);
}
