// A reset frees everything and unloads every kernel. The program then starts again, on the same addresses.
#include <cstdio>

__global__ void fill(int* values, int value) { values[threadIdx.x] = value; }

int main() {
  int sum = 0;
  for (int round = 1; round <= 3; round++) {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    int *values, first;
    cudaMalloc(&values, 1 << 20);
    fill<<<1, 32, 0, stream>>>(values, round);
    cudaMemcpyAsync(&first, values, sizeof first, cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    sum += first;
    cudaDeviceReset();
  }
  printf("sum=%d\n", sum);
  return sum != 6;
}
