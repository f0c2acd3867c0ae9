// A graph frees its last output as it is launched again, while another stream has yet to read that.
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
  cudaGraphInstantiateWithFlags(&exec, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch);
  fill<<<N / 256, 256, 0, owner>>>(value, 1);
  cudaGraphLaunch(exec, owner);
  waitFor(reader, owner);
  stall<<<1, 1, 0, reader>>>(STALL);
  copy<<<N / 256, 256, 0, reader>>>(result, output);  // EARLIER
  if (good) waitFor(owner, reader);
  fill<<<N / 256, 256, 0, owner>>>(value, 7);
  cudaGraphLaunch(exec, owner);  // LATER
  return holds(result, 1);
}
