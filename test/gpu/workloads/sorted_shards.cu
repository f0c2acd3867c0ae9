// Correct sorting of back-to-back shards on four streams, where one shard's end pointer may be the next one's start.
#include <thrust/execution_policy.h>
#include <thrust/scan.h>
#include <cub/device/device_radix_sort.cuh>
#include "checked.cuh"

constexpr int KEYS = 1 << 20, SHARDS = 4, ROUNDS = 5;
constexpr size_t BYTES = KEYS * sizeof(int);

// Thrust's temporary storage, in the order of one stream.
struct StreamAllocator {
  using value_type = char;
  cudaStream_t stream;
  char* allocate(std::ptrdiff_t bytes) {
    char* block;
    CHECK(cudaMallocAsync(&block, bytes, stream));
    return block;
  }
  void deallocate(char* block, size_t) { CHECK(cudaFreeAsync(block, stream)); }
};

__global__ void replaceWithGaps(int* gaps, const int* begin, const int* end) {
  const int* key = begin + blockIdx.x * blockDim.x + threadIdx.x;
  if (key < end) gaps[key - begin] = key == begin ? 0 : key[0] - key[-1];
}

int main() {
  int *shuffled, *spans, *keys[SHARDS], *spare[SHARDS];
  cudaStream_t streams[SHARDS];
  CHECK(cudaMallocHost(&shuffled, BYTES));
  CHECK(cudaMallocHost(&spans, ROUNDS * SHARDS * sizeof(int)));
  for (unsigned i = 0; i < KEYS; i++) shuffled[i] = i * 2654435761u % KEYS;
  for (int*& shard : keys) CHECK(cudaMalloc(&shard, BYTES));
  for (int*& shard : spare) CHECK(cudaMalloc(&shard, BYTES));
  for (cudaStream_t& stream : streams) stream = newStream();

  for (int round = 0; round < ROUNDS; round++) {
    for (int shard = 0; shard < SHARDS; shard++) {
      cudaStream_t stream = streams[shard];
      StreamAllocator allocator{stream};
      CHECK(cudaMemcpyAsync(keys[shard], shuffled, BYTES, cudaMemcpyHostToDevice, stream));
      cub::DoubleBuffer<int> buffers(keys[shard], spare[shard]);
      size_t bytes = 0;
      CHECK(cub::DeviceRadixSort::SortKeys(nullptr, bytes, buffers, KEYS, 0, 32, stream));
      char* scratch = allocator.allocate(bytes);
      CHECK(cub::DeviceRadixSort::SortKeys(scratch, bytes, buffers, KEYS, 0, 32, stream));
      allocator.deallocate(scratch, bytes);
      int *sorted = buffers.Current(), *gaps = buffers.Alternate();
      replaceWithGaps<<<KEYS / 256, 256, 0, stream>>>(gaps, sorted, sorted + KEYS);
      thrust::inclusive_scan(thrust::cuda::par_nosync(allocator).on(stream), gaps, gaps + KEYS, gaps);
      int* span = spans + round * SHARDS + shard;
      CHECK(cudaMemcpyAsync(span, gaps + KEYS - 1, sizeof(int), cudaMemcpyDeviceToHost, stream));
    }
  }
  CHECK(cudaDeviceSynchronize());
  for (int i = 0; i < ROUNDS * SHARDS; i++) REQUIRE(spans[i] == KEYS - 1);
  for (int* shard : keys) CHECK(cudaFree(shard));
  for (int* shard : spare) CHECK(cudaFree(shard));
  CHECK(cudaFreeHost(shuffled));
  CHECK(cudaFreeHost(spans));
  puts("ok");
}
