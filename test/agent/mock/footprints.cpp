#include "../../../collector/agent/src/backends/cuda/footprints/table.h"
#include "scenario.h"

using namespace memlane::footprints;

static void launchMarking(mock::Kernel& kernel, CUstream stream, const std::vector<mock::Marked>& accesses) {
  CUdeviceptr argument = A;
  void* values[] = {&argument};
  auto run = [&] { return mock::runKernel(kernel, nullptr, 1, accesses), CUDA_SUCCESS; };
  CALL_DOING(run, cuLaunchKernel, function(kernel), 1, 1, 1, 1, 1, 1, 0, stream, values, nullptr);
}

SCENARIO(watchedKernels) {
  allocate(A);
  CUstream stream = newStream();
  launchMarking(fill, stream, {{A + 64, 64, kWrite}, {A, 64, kWrite}, {A + 512, 8, kRead | kSparse}, {A, 4, kAtomic}});
  mock::Kernel declared{"_ZN2at6native11elementwiseEPi", {8}}, indexed{"_ZN2at6native11indexSelectEPi", {8}};
  launchMarking(declared, stream, {{A, 8, kRead}});
  launchMarking(indexed, stream, {{A, 8, kRead}, {0, 0, kLost}});
}

// More runs than the ring holds.
SCENARIO(scatteredFootprint) {
  allocate(A);
  std::vector<mock::Marked> accesses{{A, 8, kWrite}};
  for (uint64_t i = 0; i < kRingRuns + 1000; i++) accesses.push_back({PINNED + 16 * i, 8, kWrite});
  launchMarking(fill, nullptr, accesses);
}

// The driver names its own copies of the nodes, as it does once the graph is destroyed.
static void replayThree(bool isChain) {
  allocate(A);
  CUstream stream = newStream();
  mock::Graph graph;
  mocked(stream).capture = &graph;
  CALL(cuStreamBeginCapture_v2, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  for (int i = 0; i < 3; i++) launch(fill, stream, A);
  mocked(stream).capture = nullptr;
  CALL(cuStreamEndCapture, stream, nullptr);
  if (!isChain) graph.edges.pop_back();
  auto exec = reinterpret_cast<CUgraphExec>(0x300);
  CALL(cuGraphInstantiateWithFlags, &exec, reinterpret_cast<CUgraph>(&graph), 0);
  auto run = [&] {
    for (uint64_t i = 0; i < 3; i++) mock::runKernel(fill, CUgraphNode(0x1000 + i), 7 + i, {{A + 100 * i, 8, kWrite}});
    return CUDA_SUCCESS;
  };
  CALL_DOING(run, cuGraphLaunch, exec, stream);
}

SCENARIO(watchedChain) { replayThree(true); }

SCENARIO(watchedBranches) { replayThree(false); }
