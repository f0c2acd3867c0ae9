// Correct graphs: forked branches with memory nodes, then a graph that is updated to follow a buffer that moves.
#include <initializer_list>
#include "checked.cuh"

constexpr int COUNT = 1 << 20, BRANCHES = 3, LAUNCHES = 4;
constexpr size_t BYTES = COUNT * sizeof(int);

__global__ void addConstant(int* to, const int* from, int constant) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i] + constant;
}

__global__ void accumulate(int* total, const int* part) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&total[i], part[i]);
}

// Each launch adds 1 + 2 + 3 to every element of `total`.
cudaGraph_t captureForks(int* total, cudaStream_t origin) {
  cudaEvent_t forked = newEvent(), joined = newEvent();
  cudaStream_t branches[BRANCHES];
  for (cudaStream_t& branch : branches) branch = newStream();
  int* zeros;
  CHECK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
  CHECK(cudaMallocAsync(&zeros, BYTES, origin));
  CHECK(cudaMemsetAsync(zeros, 0, BYTES, origin));
  CHECK(cudaEventRecord(forked, origin));
  for (int i = 0; i < BRANCHES; i++) {
    CHECK(cudaStreamWaitEvent(branches[i], forked));
    for (int constant : {i, 1}) {
      int* part;
      CHECK(cudaMallocAsync(&part, BYTES, branches[i]));
      addConstant<<<COUNT / 256, 256, 0, branches[i]>>>(part, zeros, constant);
      accumulate<<<COUNT / 256, 256, 0, branches[i]>>>(total, part);
      CHECK(cudaFreeAsync(part, branches[i]));
    }
    CHECK(cudaEventRecord(joined, branches[i]));
    CHECK(cudaStreamWaitEvent(origin, joined));
  }
  CHECK(cudaFreeAsync(zeros, origin));
  cudaGraph_t graph;
  CHECK(cudaStreamEndCapture(origin, &graph));
  return graph;
}

void addThroughMovingBuffers(int* total, cudaStream_t stream) {
  cudaGraphExec_t exec = nullptr;
  int* previous = nullptr;
  for (int launch = 0; launch < LAUNCHES; launch++) {
    int* part;
    CHECK(cudaMallocAsync(&part, (launch + 1) * BYTES, stream));
    if (previous) CHECK(cudaFreeAsync(previous, stream));
    CHECK(cudaMemsetAsync(part, 0, BYTES, stream));
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    addConstant<<<COUNT / 256, 256, 0, stream>>>(part, part, 10);
    accumulate<<<COUNT / 256, 256, 0, stream>>>(total, part);
    CHECK(cudaStreamEndCapture(stream, &graph));
    cudaGraphExecUpdateResultInfo info;
    CHECK(exec ? cudaGraphExecUpdate(exec, graph, &info) : cudaGraphInstantiate(&exec, graph));
    CHECK(cudaGraphDestroy(graph));
    CHECK(cudaGraphLaunch(exec, stream));
    previous = part;
  }
  CHECK(cudaFreeAsync(previous, stream));
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaGraphExecDestroy(exec));
}

int main() {
  cudaStream_t streams[2] = {newStream(), newStream()};
  int *total, last;
  CHECK(cudaMalloc(&total, BYTES));
  CHECK(cudaMemsetAsync(total, 0, BYTES, streams[0]));
  cudaGraph_t graph = captureForks(total, streams[0]);
  cudaGraphExec_t exec;
  CHECK(cudaGraphInstantiate(&exec, graph));
  // Launches of one executable run in order, whichever streams they go to.
  for (int launch = 0; launch < LAUNCHES; launch++) CHECK(cudaGraphLaunch(exec, streams[launch % 2]));
  addThroughMovingBuffers(total, streams[(LAUNCHES - 1) % 2]);
  CHECK(cudaMemcpy(&last, total + COUNT - 1, sizeof last, cudaMemcpyDeviceToHost));
  REQUIRE(last == LAUNCHES * 16);
  CHECK(cudaGraphExecDestroy(exec));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaFree(total));
  puts("ok");
}
