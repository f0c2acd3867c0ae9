// Memory that a graph allocates is released on one stream while another has yet to read it.
#include "twin.cuh"

const char* runCase(bool good) {
  cudaStream_t owner = newStream(), reader = newStream();
  int *result = deviceInts(), *value = deviceInts(), *output;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamBeginCapture(owner, cudaStreamCaptureModeGlobal);
  cudaMallocAsync(&output, BYTES, owner);
  copy<<<N / 256, 256, 0, owner>>>(output, value);
  cudaStreamEndCapture(owner, &graph);
  cudaGraphInstantiate(&exec, graph);
  fill<<<N / 256, 256, 0, owner>>>(value, 1);
  cudaGraphLaunch(exec, owner);
  waitFor(reader, owner);
  stall<<<1, 1, 0, reader>>>(STALL);
  copy<<<N / 256, 256, 0, reader>>>(result, output);  // EARLIER
  if (good) waitFor(owner, reader);
  cudaFreeAsync(output, owner);  // LATER
  fill<<<N / 256, 256, 0, owner>>>(value, 7);
  cudaGraphLaunch(exec, owner);
  return holds(result, 1);
}
