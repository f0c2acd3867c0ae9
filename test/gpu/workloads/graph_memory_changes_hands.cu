// One graph's allocation is released in turn by another graph, by a stream and by its own relaunch.
#include "checked.cuh"

constexpr int N = 1 << 20, ROUNDS = 7;
constexpr size_t BYTES = N * sizeof(int);

__global__ void add(int* to, const int* from) {
  int i = blockIdx.x * 256 + threadIdx.x;
  to[i] += from[i];
}

cudaGraphExec_t finishCapture(cudaStream_t s, unsigned long long flags) {
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  CHECK(cudaStreamEndCapture(s, &graph));
  CHECK(cudaGraphInstantiateWithFlags(&exec, graph, flags));
  return exec;
}

int main() {
  cudaStream_t producer = newStream(), consumer = newStream();
  cudaEvent_t produced = newEvent(), consumed = newEvent();
  int *sum, *host, *message;
  CHECK(cudaMalloc(&sum, BYTES));
  CHECK(cudaMallocHost(&host, BYTES));
  CHECK(cudaMemsetAsync(sum, 0, BYTES, consumer));

  CHECK(cudaStreamBeginCapture(producer, cudaStreamCaptureModeGlobal));
  CHECK(cudaMallocAsync(&message, BYTES, producer));
  CHECK(cudaMemsetAsync(message, 1, BYTES, producer));
  cudaGraphExec_t produce = finishCapture(producer, cudaGraphInstantiateFlagAutoFreeOnLaunch);
  CHECK(cudaStreamBeginCapture(consumer, cudaStreamCaptureModeGlobal));
  add<<<N / 256, 256, 0, consumer>>>(sum, message);
  CHECK(cudaFreeAsync(message, consumer));
  cudaGraphExec_t consumeAndFree = finishCapture(consumer, 0);

  for (int round = 0; round < ROUNDS; round++) {
    CHECK(cudaGraphLaunch(produce, producer));
    CHECK(cudaEventRecord(produced, producer));
    CHECK(cudaStreamWaitEvent(consumer, produced));
    if (round % 3 == 0) {
      CHECK(cudaGraphLaunch(consumeAndFree, consumer));
    } else {
      add<<<N / 256, 256, 0, consumer>>>(sum, message);
      if (round % 3 == 1) CHECK(cudaFreeAsync(message, consumer));
    }
    CHECK(cudaEventRecord(consumed, consumer));
    CHECK(cudaStreamWaitEvent(producer, consumed));
  }
  CHECK(cudaMemcpyAsync(host, sum, BYTES, cudaMemcpyDeviceToHost, consumer));
  CHECK(cudaDeviceSynchronize());
  for (int i = 0; i < N; i++) REQUIRE(host[i] == ROUNDS * 0x01010101);
}
