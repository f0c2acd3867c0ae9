// One captured stream forks and joins by editing its dependencies; a second capture extends the graph.
#include <vector>

#include "checked.cuh"

constexpr size_t PART = 1 << 20, PARTS = 4, BYTES = PART * PARTS;

cudaGraphNode_t lastNode(cudaStream_t s) {
  cudaStreamCaptureStatus status;
  const cudaGraphNode_t* nodes;
  size_t count;
  CHECK(cudaStreamGetCaptureInfo(s, &status, nullptr, nullptr, &nodes, nullptr, &count));
  REQUIRE(count == 1);
  return nodes[0];
}

int main() {
  cudaStream_t s = newStream(), other = newStream();
  char *parts, *merged, *host;
  CHECK(cudaMalloc(&parts, BYTES));
  CHECK(cudaMalloc(&merged, BYTES));
  CHECK(cudaMallocHost(&host, BYTES));

  CHECK(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
  CHECK(cudaMemsetAsync(parts, 0, BYTES, s));
  cudaGraphNode_t root = lastNode(s);
  std::vector<cudaGraphNode_t> branches;
  for (size_t i = 0; i < PARTS; i++) {
    CHECK(cudaStreamUpdateCaptureDependencies(s, &root, nullptr, 1, cudaStreamSetCaptureDependencies));
    CHECK(cudaMemsetAsync(parts + i * PART, i + 1, PART, s));
    branches.push_back(lastNode(s));
  }
  CHECK(cudaStreamUpdateCaptureDependencies(s, branches.data(), nullptr, PARTS - 1, cudaStreamAddCaptureDependencies));
  CHECK(cudaMemcpyAsync(merged, parts, BYTES, cudaMemcpyDeviceToDevice, s));
  cudaGraphNode_t merge = lastNode(s);
  cudaGraph_t graph;
  CHECK(cudaStreamEndCapture(s, &graph));

  CHECK(cudaStreamBeginCaptureToGraph(other, graph, &merge, nullptr, 1, cudaStreamCaptureModeGlobal));
  CHECK(cudaMemcpyAsync(host, merged, BYTES, cudaMemcpyDeviceToHost, other));
  CHECK(cudaMemsetAsync(parts, 9, BYTES, other));
  CHECK(cudaStreamEndCapture(other, &graph));

  cudaGraphExec_t exec;
  CHECK(cudaGraphInstantiate(&exec, graph));
  for (int i = 0; i < 3; i++) CHECK(cudaGraphLaunch(exec, s));
  CHECK(cudaStreamSynchronize(s));
  for (size_t i = 0; i < BYTES; i++) REQUIRE(size_t(host[i]) == i / PART + 1);
}
