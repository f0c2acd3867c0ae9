// A mock of libtorch_cuda.so, which a CPU build lacks, in a capture that cannot begin.
#include <functional>
#include <stdexcept>
#include <thread>
#include <utility>

extern "C" bool memlane_probe_is_beginning_capture();
extern "C" const char* memlane_probe_launch(const char*, const void*, const void*, size_t, unsigned);

static std::function<void()> whileBeginning;
static bool beginningInside;

enum cudaStreamCaptureMode {};

namespace at::cuda {

struct CUDAGraph {
  void capture_begin(std::pair<unsigned long long, unsigned long long> pool, cudaStreamCaptureMode mode);
};

void CUDAGraph::capture_begin(std::pair<unsigned long long, unsigned long long>, cudaStreamCaptureMode) {
  beginningInside = memlane_probe_is_beginning_capture();
  if (whileBeginning) std::exchange(whileBeginning, nullptr)();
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

extern "C" const char* launch_in_capture(const char* name, const void* bytes, const void* layout, size_t parameters) {
  const char* seen = nullptr;
  whileBeginning = [&] { seen = memlane_probe_launch(name, bytes, layout, parameters, 1); };
  begin_capture();
  return seen;
}

// Whether the hooks took the capture to be beginning, inside the call and after it.
extern "C" void begin_capture_without_python(bool* answers) {
  std::thread([=] {
    begin_capture();
    answers[0] = beginningInside;
    answers[1] = memlane_probe_is_beginning_capture();
  }).join();
}

// c10::cuda::setCurrentCUDAStream(CUDAStream)
extern "C" void _ZN3c104cuda20setCurrentCUDAStreamENS0_10CUDAStreamE() {}
