// A new buffer is patched into the original of a child graph, but the parent holds its own copy.
#include "twin.cuh"

const char* runCase(bool good) {
  cudaStream_t s = newStream();
  int *first = deviceInts(), *second = deviceInts(), *output = first, value = 1;
  cudaMemsetAsync(second, 0, BYTES, s);
  void* args[] = {&output, &value};
  cudaKernelNodeParams params{reinterpret_cast<void*>(fill), dim3(N / 256), dim3(256), 0, args};
  cudaGraph_t layer, model;
  cudaGraphNode_t kernel, child;
  cudaGraphExec_t exec;
  cudaGraphCreate(&layer, 0);
  cudaGraphAddKernelNode(&kernel, layer, nullptr, 0, &params);  // EARLIER
  cudaGraphCreate(&model, 0);
  cudaGraphAddChildGraphNode(&child, model, nullptr, 0, layer);
  cudaGraphInstantiate(&exec, model);
  cudaGraphLaunch(exec, s);
  cudaStreamSynchronize(s);

  output = second;
  cudaGraphKernelNodeSetParams(kernel, &params);
  if (good) cudaGraphExecChildGraphNodeSetParams(exec, child, layer);
  cudaGraphExecUpdateResultInfo info;
  if (!good) cudaGraphExecUpdate(exec, model, &info);
  cudaFree(first);
  cudaGraphLaunch(exec, s);  // LATER
  return holds(second, 1);
}
