// Two branches of one captured graph share a buffer with no edge between them.
#include "twin.cuh"

const char* runCase(bool good) {
  cudaStream_t trunk = newStream(), branch = newStream();
  int *data = deviceInts(), *result = deviceInts();
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamBeginCapture(trunk, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(data, 0, BYTES, trunk);
  waitFor(branch, trunk);
  stall<<<1, 1, 0, branch>>>(STALL);
  cudaMemsetAsync(data, 0xff, BYTES, branch);  // EARLIER
  if (good) waitFor(trunk, branch);
  cudaMemcpyAsync(result, data, BYTES, cudaMemcpyDeviceToDevice, trunk);  // LATER
  waitFor(trunk, branch);
  cudaStreamEndCapture(trunk, &graph);
  cudaGraphInstantiate(&exec, graph);
  cudaGraphLaunch(exec, trunk);
  return holds(result, -1);
}
