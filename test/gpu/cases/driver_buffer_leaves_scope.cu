// A scoped driver buffer frees itself on its own stream while another stream has yet to crop a window out of it.
#include "driver_call.cuh"

constexpr size_t PITCH = 1024 * sizeof(int);

class ScopedBuffer {
 public:
  explicit ScopedBuffer(CUstream stream) : stream(stream) { allocate(&address, BYTES, stream); }
  ScopedBuffer(const ScopedBuffer&) = delete;
  ~ScopedBuffer() {
    release(address, stream);  // LATER
  }
  int* ints() const { return reinterpret_cast<int*>(address); }

 private:
  decltype(cuMemAllocAsync)* allocate = DRIVER(cuMemAllocAsync);
  decltype(cuMemFreeAsync)* release = DRIVER(cuMemFreeAsync);
  CUstream stream;
  CUdeviceptr address = 0;
};

void crop(int* window, const int* image, cudaStream_t stream) {
  const int* corner = image + 100 * 1024 + 32;
  cudaMemcpy2DAsync(window, 256, corner, PITCH, 256, 64, cudaMemcpyDeviceToDevice, stream);  // EARLIER
}

const char* runCase(bool good) {
  cudaStream_t render = newStream(), preview = newStream();
  int *window = deviceInts(), *nextFrame;
  {
    ScopedBuffer frame(render);
    fill<<<N / 256, 256, 0, render>>>(frame.ints(), 1);
    waitFor(preview, render);
    stall<<<1, 1, 0, preview>>>(STALL);
    crop(window, frame.ints(), preview);
    if (good) waitFor(render, preview);
  }
  cudaMallocAsync(&nextFrame, BYTES, render);
  fill<<<N / 256, 256, 0, render>>>(nextFrame, 7);
  return holds(window, 1);
}
