// cudaGraphExecUpdate refuses a graph with another shape; nobody checks, and the launch writes the released buffer.
#include "twin.cuh"

cudaGraph_t captureStep(int* output, int* mirror, cudaStream_t stream) {
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  fill<<<N / 256, 256, 0, stream>>>(output, 1);  // EARLIER
  if (mirror) copy<<<N / 256, 256, 0, stream>>>(mirror, output);
  cudaStreamEndCapture(stream, &graph);
  return graph;
}

void refresh(cudaGraphExec_t& exec, cudaGraph_t graph, bool checks) {
  cudaGraphExecUpdateResultInfo info;
  if (cudaGraphExecUpdate(exec, graph, &info) != cudaSuccess && checks) {
    cudaGetLastError();
    cudaGraphExecDestroy(exec);
    cudaGraphInstantiate(&exec, graph);
  }
  cudaGraphDestroy(graph);
}

const char* runCase(bool good) {
  cudaStream_t stream = newStream();
  int *second = deviceInts(), *mirror = deviceInts(), *first, *unrelated;
  cudaMallocAsync(&first, BYTES, stream);
  cudaGraph_t original = captureStep(first, nullptr, stream);
  cudaGraphExec_t exec;
  cudaGraphInstantiate(&exec, original);
  cudaGraphLaunch(exec, stream);
  cudaStreamSynchronize(stream);
  refresh(exec, captureStep(second, mirror, stream), good);
  cudaFreeAsync(first, stream);
  cudaMallocAsync(&unrelated, BYTES, stream);
  fill<<<N / 256, 256, 0, stream>>>(unrelated, 7);
  cudaGraphLaunch(exec, stream);  // LATER
  return holds(unrelated, 7);
}
