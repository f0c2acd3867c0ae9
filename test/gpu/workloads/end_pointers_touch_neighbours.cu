// Kernels take [begin, end) of adjacent pool blocks, so each end points at a block that another stream owns.
#include <initializer_list>

#include "checked.cuh"

constexpr int N = 1 << 18, LANES = 4;
constexpr size_t BYTES = N * sizeof(int);

__global__ void fillRange(int* begin, int* end, int value) {
  for (int* p = begin + threadIdx.x; p < end; p += 256) *p = value;
}

__global__ void sumRange(const int* begin, const int* end, int* total) {
  int sum = 0;
  for (const int* p = begin + threadIdx.x; p < end; p += 256) sum += *p;
  atomicAdd(total, sum);
}

int main() {
  cudaStream_t lanes[LANES];
  int *blocks[LANES], *totals, host[LANES];
  CHECK(cudaMalloc(&totals, sizeof host));
  CHECK(cudaMemset(totals, 0, sizeof host));
  CHECK(cudaDeviceSynchronize());
  for (int i = 0; i < LANES; i++) {
    lanes[i] = newStream();
    CHECK(cudaMallocAsync(&blocks[i], BYTES, lanes[i]));
  }
  for (int i = 0; i < LANES; i++) fillRange<<<1, 256, 0, lanes[i]>>>(blocks[i], blocks[i] + N, i + 1);
  for (int i : {1, 0, 2, 3}) {
    sumRange<<<1, 256, 0, lanes[i]>>>(blocks[i], blocks[i] + N, totals + i);
    CHECK(cudaFreeAsync(blocks[i], lanes[i]));
  }
  CHECK(cudaDeviceSynchronize());
  CHECK(cudaMemcpy(host, totals, sizeof host, cudaMemcpyDeviceToHost));
  for (int i = 0; i < LANES; i++) REQUIRE(host[i] == (i + 1) * N);
}
