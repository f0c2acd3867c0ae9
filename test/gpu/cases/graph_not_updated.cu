// An operator moves to a new buffer, but its executable graph is not updated to match.
#include "nvtx_pool.cuh"

static cudaGraph_t capture(cudaStream_t s, int* buffer) {
  cudaGraph_t graph;
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  fill<<<N / 256, 256, 0, s>>>(buffer, 1);  // EARLIER
  cudaStreamEndCapture(s, &graph);
  return graph;
}

const char* runCase(bool good) {
  Pool pool;
  cudaStream_t s = newStream();
  cudaGraphExec_t exec;
  cudaGraphExecUpdateResultInfo outcome;
  int* first = pool.take();
  cudaGraphInstantiate(&exec, capture(s, first));
  cudaGraphLaunch(exec, s);
  pool.give(first);
  cudaGraph_t moved = capture(s, deviceInts());
  if (good) cudaGraphExecUpdate(exec, moved, &outcome);
  int* other = pool.take();
  fill<<<N / 256, 256, 0, s>>>(other, 7);
  cudaGraphLaunch(exec, s);  // LATER
  return holds(other, 7);
}
