// Stands in for libtorch_cuda.so, which a CPU build lacks, in a capture that cannot begin.
#include <stdexcept>
#include <utility>

enum cudaStreamCaptureMode {};

namespace at::cuda {

struct CUDAGraph {
  void capture_begin(std::pair<unsigned long long, unsigned long long> pool, cudaStreamCaptureMode mode);
};

void CUDAGraph::capture_begin(std::pair<unsigned long long, unsigned long long>, cudaStreamCaptureMode) {
  throw std::runtime_error("CUDA graphs must be captured on a non-default stream.");
}

}  // namespace at::cuda

// 1 if the exception came back.
extern "C" int begin_capture() {
  try {
    at::cuda::CUDAGraph().capture_begin({}, {});
  } catch (const std::runtime_error&) {
    return 1;
  }
  return 0;
}
