// Correct low-latency serving: the host polls a mapped flag, with acquire and release, before it refills the input.
#include <algorithm>
#include <chrono>
#include <cuda/atomic>
#include "checked.cuh"

constexpr int COUNT = 1 << 16, REQUESTS = 16;
constexpr size_t BYTES = COUNT * sizeof(int);
using Flag = cuda::atomic_ref<int, cuda::thread_scope_system>;

struct Mailbox {
  int completed;
  int answer;
};

__global__ void sum(int* total, const int* input) { atomicAdd(total, input[blockIdx.x * blockDim.x + threadIdx.x]); }

__global__ void post(Mailbox* mailbox, const int* total, int request) {
  mailbox->answer = *total;
  Flag(mailbox->completed).store(request, cuda::memory_order_release);
}

int main() {
  cudaStream_t upload = newStream(), compute = newStream();
  cudaEvent_t uploaded = newEvent();
  Mailbox *mailbox, *mapped;
  int *staging, *input, *total;
  CHECK(cudaHostAlloc(&mailbox, sizeof(Mailbox), cudaHostAllocMapped));
  CHECK(cudaHostGetDevicePointer(&mapped, mailbox, 0));
  CHECK(cudaMallocHost(&staging, BYTES));
  CHECK(cudaMalloc(&input, BYTES));
  CHECK(cudaMalloc(&total, sizeof(int)));
  *mailbox = {};
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(15);
  for (int request = 1; request <= REQUESTS; request++) {
    std::fill_n(staging, COUNT, request);
    CHECK(cudaMemcpyAsync(input, staging, BYTES, cudaMemcpyHostToDevice, upload));
    CHECK(cudaEventRecord(uploaded, upload));
    CHECK(cudaMemsetAsync(total, 0, sizeof(int), compute));
    CHECK(cudaStreamWaitEvent(compute, uploaded));
    sum<<<COUNT / 256, 256, 0, compute>>>(total, input);
    post<<<1, 1, 0, compute>>>(mapped, total, request);
    CHECK(cudaGetLastError());
    while (Flag(mailbox->completed).load(cuda::memory_order_acquire) != request) {
      REQUIRE(std::chrono::steady_clock::now() < deadline);
    }
    REQUIRE(mailbox->answer == request * COUNT);
  }
  CHECK(cudaStreamSynchronize(compute));
  CHECK(cudaFree(input));
  CHECK(cudaFree(total));
  CHECK(cudaFreeHost(staging));
  CHECK(cudaFreeHost(mailbox));
  puts("ok");
}
