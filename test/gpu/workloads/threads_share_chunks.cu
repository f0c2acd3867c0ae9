// Correct chunking: host threads on per-thread streams claim parts of one allocation, passed as base and offset.
#include <atomic>
#include <thread>
#include <vector>
#include "checked.cuh"

constexpr int CHUNK = 1 << 18, CHUNKS = 32, BINS = 256;

__global__ void countAndShift(int* values, unsigned* histograms, int chunk) {
  int& value = values[chunk * CHUNK + blockIdx.x * blockDim.x + threadIdx.x];
  atomicAdd(&histograms[chunk * BINS + value % BINS], 1);
  value += chunk;
}

int main() {
  int *host, *values;
  unsigned* histograms;
  CHECK(cudaMallocHost(&host, CHUNKS * CHUNK * sizeof(int)));
  CHECK(cudaMalloc(&values, CHUNKS * CHUNK * sizeof(int)));
  CHECK(cudaMalloc(&histograms, CHUNKS * BINS * sizeof(unsigned)));
  std::atomic<int> nextChunk{0};
  auto work = [&] {
    cudaStream_t stream = cudaStreamPerThread;
    for (int chunk; (chunk = nextChunk++) < CHUNKS;) {
      int first = chunk * CHUNK;
      for (int i = 0; i < CHUNK; i++) host[first + i] = i;
      CHECK(cudaMemsetAsync(histograms + chunk * BINS, 0, BINS * sizeof(unsigned), stream));
      CHECK(cudaMemcpyAsync(values + first, host + first, CHUNK * sizeof(int), cudaMemcpyDefault, stream));
      countAndShift<<<CHUNK / 256, 256, 0, stream>>>(values, histograms, chunk);
      CHECK(cudaMemcpyAsync(host + first, values + first, CHUNK * sizeof(int), cudaMemcpyDefault, stream));
    }
    CHECK(cudaStreamSynchronize(stream));
  };
  std::vector<std::thread> workers;
  for (int i = 0; i < 4; i++) workers.emplace_back(work);
  for (auto& worker : workers) worker.join();

  std::vector<unsigned> counts(CHUNKS * BINS);
  CHECK(cudaMemcpy(counts.data(), histograms, counts.size() * sizeof(unsigned), cudaMemcpyDeviceToHost));
  for (unsigned count : counts) REQUIRE(count == CHUNK / BINS);
  for (int i = 0; i < CHUNKS * CHUNK; i++) REQUIRE(host[i] == i % CHUNK + i / CHUNK);
  CHECK(cudaFree(values));
  CHECK(cudaFree(histograms));
  CHECK(cudaFreeHost(host));
  puts("ok");
}
