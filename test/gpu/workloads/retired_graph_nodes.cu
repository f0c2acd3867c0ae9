// A graph outlives two buffers: one's node is disabled, the other's is retargeted with a launch queued.
#include "checked.cuh"

constexpr int N = 1 << 20;
constexpr size_t BYTES = N * sizeof(int);

__global__ void add(int* to, const int* from) {
  int i = blockIdx.x * 256 + threadIdx.x;
  to[i] += from[i];
}

int* filledBytes(int byte, cudaStream_t s) {
  int* p;
  CHECK(cudaMallocAsync(&p, BYTES, s));
  CHECK(cudaMemsetAsync(p, byte, BYTES, s));
  return p;
}

int main() {
  cudaStream_t s = newStream();
  int* host;
  CHECK(cudaMallocHost(&host, BYTES));
  int *sum = filledBytes(0, s), *bias = filledBytes(1, s), *weights = filledBytes(2, s);
  void *biasArgs[] = {&sum, &bias}, *weightArgs[] = {&sum, &weights};
  cudaKernelNodeParams addBias{reinterpret_cast<void*>(add), dim3(N / 256), dim3(256), 0, biasArgs};
  cudaKernelNodeParams addWeights = addBias;
  addWeights.kernelParams = weightArgs;
  cudaGraph_t graph;
  cudaGraphNode_t weightNode, biasNode, download;
  cudaGraphExec_t exec;
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddKernelNode(&weightNode, graph, nullptr, 0, &addWeights));
  CHECK(cudaGraphAddKernelNode(&biasNode, graph, &weightNode, 1, &addBias));
  CHECK(cudaGraphAddMemcpyNode1D(&download, graph, &biasNode, 1, host, sum, BYTES, cudaMemcpyDeviceToHost));
  CHECK(cudaGraphInstantiate(&exec, graph));
  CHECK(cudaGraphLaunch(exec, s));

  int* oldWeights = weights;
  weights = filledBytes(4, s);
  CHECK(cudaGraphExecKernelNodeSetParams(exec, weightNode, &addWeights));
  CHECK(cudaGraphNodeSetEnabled(exec, biasNode, 0));
  CHECK(cudaFreeAsync(oldWeights, s));
  CHECK(cudaFreeAsync(bias, s));
  CHECK(cudaGraphLaunch(exec, s));

  bias = filledBytes(8, s);
  CHECK(cudaGraphExecKernelNodeSetParams(exec, biasNode, &addBias));
  CHECK(cudaGraphNodeSetEnabled(exec, biasNode, 1));
  CHECK(cudaGraphLaunch(exec, s));
  CHECK(cudaStreamSynchronize(s));
  for (int i = 0; i < N; i++) REQUIRE(host[i] == (2 + 1 + 4 + 4 + 8) * 0x01010101);
}
