// Correct use of Thrust and CUB on two threads' streams, with stream-ordered memory and adjacent begin/end pointers.
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <cstdio>
#include <cub/cub.cuh>
#include <thread>

__global__ void bump(int* begin, int* end) {
  for (int* p = begin + threadIdx.x; p < end; p += blockDim.x) ++*p;
}

static void work(int count, int* total) {
  cudaStream_t stream = cudaStreamPerThread;
  auto policy = thrust::cuda::par_nosync.on(stream);
  for (int round = 0; round < 10; round++) {
    int *keys, *negated, *sum;
    cudaMallocAsync(&keys, count * sizeof(int), stream);
    cudaMallocAsync(&negated, count * sizeof(int), stream);
    cudaMallocAsync(&sum, sizeof(int), stream);
    thrust::sequence(policy, keys, keys + count);
    thrust::transform(policy, keys, keys + count, negated, cuda::std::negate<int>());
    cudaMemcpyAsync(keys, negated, count * sizeof(int), cudaMemcpyDeviceToDevice, stream);
    cudaFreeAsync(negated, stream);
    bump<<<1, 256, 0, stream>>>(keys, keys + count);
    if (round % 5 == 0) thrust::sort(policy, keys, keys + count);
    void* scratch = nullptr;
    size_t bytes = 0;
    cub::DeviceReduce::Sum(scratch, bytes, keys, sum, count, stream);
    cudaMallocAsync(&scratch, bytes, stream);
    cub::DeviceReduce::Sum(scratch, bytes, keys, sum, count, stream);
    cudaMemcpyAsync(total, sum, sizeof(int), cudaMemcpyDeviceToHost, stream);
    for (void* block : {scratch, static_cast<void*>(keys), static_cast<void*>(sum)}) cudaFreeAsync(block, stream);
  }
  cudaStreamSynchronize(stream);
}

int main() {
  int totals[2];
  std::thread other(work, 1 << 14, &totals[0]);
  work(1 << 15, &totals[1]);
  other.join();
  printf("%d %d %s\n", totals[0], totals[1], cudaGetErrorName(cudaGetLastError()));
}
