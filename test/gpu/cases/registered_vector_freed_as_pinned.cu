// A wrapper that either allocates pinned memory or pins a caller's vector forgets which it did.
#include <vector>
#include "twin.cuh"

class PinnedSpan {
 public:
  PinnedSpan() { cudaMallocHost(&data, BYTES); }

  PinnedSpan(std::vector<int>& values, bool remembers) : data(values.data()), borrowed(remembers) {
    cudaHostRegister(data, values.size() * sizeof(int), cudaHostRegisterPortable);  // EARLIER
  }

  cudaError_t close() {
    if (borrowed) return cudaHostUnregister(data);
    return cudaFreeHost(data);  // LATER
  }

  int* data = nullptr;

 private:
  bool borrowed = false;
};

const char* runCase(bool good) {
  static std::vector<int> samples(N, 1);
  cudaStream_t stream = newStream();
  int* device = deviceInts();
  PinnedSpan input(samples, good), output;
  cudaMemcpyAsync(device, input.data, BYTES, cudaMemcpyHostToDevice, stream);
  cudaMemcpyAsync(output.data, device, BYTES, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  output.close();
  cudaError_t e = input.close();
  return e ? cudaGetErrorName(e) : holds(device, 1);
}
