// An input is freed on the event that a graph records halfway, though its skip connection comes later.
#include "twin.cuh"

const char* runCase(bool good) {
  cudaStream_t allocator = newStream(), compute = newStream();
  int *encoded = deviceInts(), *skip = deviceInts(), *input, *next;
  cudaEvent_t encoderDone, graphDone;
  cudaEventCreateWithFlags(&encoderDone, cudaEventDisableTiming);
  cudaEventCreateWithFlags(&graphDone, cudaEventDisableTiming);
  cudaMallocAsync(&input, BYTES, allocator);
  fill<<<N / 256, 256, 0, allocator>>>(input, 1);
  waitFor(compute, allocator);

  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamBeginCapture(compute, cudaStreamCaptureModeGlobal);
  copy<<<N / 256, 256, 0, compute>>>(encoded, input);
  cudaEventRecordWithFlags(encoderDone, compute, cudaEventRecordExternal);
  stall<<<1, 1, 0, compute>>>(STALL);
  copy<<<N / 256, 256, 0, compute>>>(skip, input);  // EARLIER
  cudaEventRecordWithFlags(graphDone, compute, cudaEventRecordExternal);
  cudaStreamEndCapture(compute, &graph);
  cudaGraphInstantiate(&exec, graph);
  cudaGraphLaunch(exec, compute);

  cudaStreamWaitEvent(allocator, good ? graphDone : encoderDone);
  cudaFreeAsync(input, allocator);  // LATER
  cudaMallocAsync(&next, BYTES, allocator);
  fill<<<N / 256, 256, 0, allocator>>>(next, 7);
  return holds(skip, 1);
}
