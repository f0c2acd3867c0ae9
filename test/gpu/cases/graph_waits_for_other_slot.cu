// A graph's copy node is switched to the second slot, while its wait node keeps the first slot's event.
#include "twin.cuh"

const char* runCase(bool good) {
  constexpr auto KIND = cudaMemcpyDeviceToDevice;
  cudaStream_t decoder = newStream(), display = newStream();
  int *slots[] = {deviceInts(), deviceInts()}, *screen = deviceInts();
  cudaEvent_t decoded[2];
  for (int i = 0; i < 2; i++) {
    cudaEventCreateWithFlags(&decoded[i], cudaEventDisableTiming);
    cudaMemsetAsync(slots[i], 0, BYTES, decoder);
    cudaEventRecord(decoded[i], decoder);
  }
  cudaGraph_t graph;
  cudaGraphNode_t wait, present;
  cudaGraphExec_t exec;
  cudaGraphCreate(&graph, 0);
  cudaGraphAddEventWaitNode(&wait, graph, nullptr, 0, decoded[0]);
  cudaGraphAddMemcpyNode1D(&present, graph, &wait, 1, screen, slots[0], BYTES, KIND);
  cudaGraphInstantiate(&exec, graph);
  cudaGraphLaunch(exec, display);
  cudaDeviceSynchronize();

  stall<<<1, 1, 0, decoder>>>(STALL);
  cudaMemsetAsync(slots[1], 1, BYTES, decoder);  // EARLIER
  cudaEventRecord(decoded[1], decoder);
  cudaGraphExecMemcpyNodeSetParams1D(exec, present, screen, slots[1], BYTES, KIND);  // LATER
  if (good) cudaGraphExecEventWaitNodeSetEvent(exec, wait, decoded[1]);
  cudaGraphLaunch(exec, display);
  return holds(screen, 0x01010101);
}
