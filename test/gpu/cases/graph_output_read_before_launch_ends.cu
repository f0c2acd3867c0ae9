// A graph's allocation has its address at capture, so a consumer uses it without waiting for the launch.
#include "twin.cuh"

const char* runCase(bool good) {
  static int request = 100;  // Graph memory may still hold the warm-up's answer.
  request++;
  cudaStream_t producer = newStream(), consumer = newStream();
  int *result = deviceInts(), *output;
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamBeginCapture(producer, cudaStreamCaptureModeGlobal);
  stall<<<1, 1, 0, producer>>>(STALL);
  cudaMallocAsync(&output, BYTES, producer);  // EARLIER
  fill<<<N / 256, 256, 0, producer>>>(output, request);
  cudaStreamEndCapture(producer, &graph);
  cudaGraphInstantiate(&exec, graph);
  cudaGraphUpload(exec, producer);
  waitFor(consumer, producer);

  cudaGraphLaunch(exec, producer);
  if (good) waitFor(consumer, producer);
  copy<<<N / 256, 256, 0, consumer>>>(result, output);  // LATER
  const char* outcome = holds(result, request);
  cudaFreeAsync(output, producer);
  cudaStreamSynchronize(producer);
  return outcome;
}
