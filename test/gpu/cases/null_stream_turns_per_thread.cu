// Code that counts on stream 0 waiting for blocking streams is bound to the per-thread flavour of a driver call.
#include "driver_call.cuh"

class Accumulator {
 public:
  explicit Accumulator(unsigned long long flavour)
      : setWords(reinterpret_cast<decltype(setWords)>(driverEntry("cuMemsetD32Async", flavour))) {}

  void reset(unsigned value) {
    setWords(reinterpret_cast<CUdeviceptr>(counts), value, N, nullptr);  // LATER
  }

  void publish(int* to, cudaStream_t stream) const {
    copy<<<N / 256, 256, 0, stream>>>(to, counts);  // EARLIER
  }

 private:
  int* counts = deviceInts();
  decltype(cuMemsetD32Async)* setWords;
};

const char* runCase(bool good) {
  cudaStream_t reporter = newStream(cudaStreamDefault);
  int* report = deviceInts();
  Accumulator accumulator(good ? cudaEnableLegacyStream : cudaEnablePerThreadDefaultStream);
  accumulator.reset(1);
  cudaDeviceSynchronize();
  stall<<<1, 1, 0, reporter>>>(STALL);
  accumulator.publish(report, reporter);
  accumulator.reset(0);
  return holds(report, 1);
}
