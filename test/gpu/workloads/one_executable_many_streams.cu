// Launches of one executable graph order each other, across streams and updates, with no event at all.
#include "checked.cuh"

constexpr int N = 1 << 20, LAUNCHES = 6;
constexpr size_t BYTES = N * sizeof(int);

__global__ void add(int* to, const int* from, int step) {
  int i = blockIdx.x * 256 + threadIdx.x;
  to[i] = from[i] + step;
}

cudaGraph_t captureStep(int* state, int* scratch, int step, cudaStream_t s) {
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
  add<<<N / 256, 256, 0, s>>>(scratch, state, step);
  CHECK(cudaMemcpyAsync(state, scratch, BYTES, cudaMemcpyDeviceToDevice, s));
  CHECK(cudaStreamEndCapture(s, &graph));
  return graph;
}

int main() {
  cudaStream_t capture = newStream(), streams[LAUNCHES];
  for (auto& s : streams) s = newStream();
  int *state, *scratch, *host;
  CHECK(cudaMallocHost(&host, BYTES));
  CHECK(cudaMalloc(&state, BYTES));
  CHECK(cudaMallocAsync(&scratch, BYTES, streams[0]));
  CHECK(cudaMemsetAsync(state, 0, BYTES, streams[0]));
  cudaGraphExec_t exec;
  CHECK(cudaGraphInstantiate(&exec, captureStep(state, scratch, 1, capture)));

  for (int i = 0; i < LAUNCHES; i++) {
    cudaGraphExecUpdateResultInfo info;
    if (i == LAUNCHES / 2) CHECK(cudaGraphExecUpdate(exec, captureStep(state, scratch, 10, capture), &info));
    CHECK(cudaGraphLaunch(exec, streams[i]));
  }
  cudaStream_t last = streams[LAUNCHES - 1];
  CHECK(cudaFreeAsync(scratch, last));
  CHECK(cudaMemcpyAsync(host, state, BYTES, cudaMemcpyDeviceToHost, last));
  CHECK(cudaStreamSynchronize(last));
  for (int i = 0; i < N; i++) REQUIRE(host[i] == LAUNCHES / 2 * 11);
}
