#include "frameworks/torch/kernels/capture.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "core/stacks/native_stack.h"
#include "frameworks/python/stack.h"
#include "frameworks/torch/kernels/attention.h"
#include "frameworks/torch/library.h"
#include "frameworks/torch/memory/pools.h"

namespace memlane::torch {
namespace {

std::atomic<int> capturesUnderWay{0};

// A call that throws is not seen to end, but the thread then moves on from where it was made.
struct CallSite {
  // 0 in a thread that runs no Python.
  uint64_t instruction;
  uintptr_t returnAddress;
};
thread_local std::optional<CallSite> beginningAt;

}  // namespace

bool isCapturing() { return capturesUnderWay > 0; }

bool isBeginningCapture() {
  if (!beginningAt) return false;
  if (beginningAt->instruction) return beginningAt->instruction == python::position().instruction;
  const std::vector<uintptr_t> callers = nativeCallers();
  if (std::find(callers.begin(), callers.end(), beginningAt->returnAddress) == callers.end()) beginningAt.reset();
  return beginningAt.has_value();
}

// at::cuda::CUDAGraph::capture_begin(MempoolId_t, cudaStreamCaptureMode)
extern "C" MEMLANE_EXPORT void _ZN2at4cuda9CUDAGraph13capture_beginESt4pairIyyE21cudaStreamCaptureMode(
    void* graph, abi::MempoolId mempool, int mode) {
  const auto returnAddress = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  if (isAttached()) beginningAt = {python::position().instruction, returnAddress};
  MEMLANE_ORIGINAL(_ZN2at4cuda9CUDAGraph13capture_beginESt4pairIyyE21cudaStreamCaptureMode, kTorchCuda)
  (graph, mempool, mode);
  beginningAt.reset();
  markGraphPool(mempool);
  ++capturesUnderWay;
  renewAttention();
}

// at::cuda::CUDAGraph::capture_end()
extern "C" MEMLANE_EXPORT void _ZN2at4cuda9CUDAGraph11capture_endEv(void* graph) {
  if (isCapturing()) --capturesUnderWay;
  MEMLANE_ORIGINAL(_ZN2at4cuda9CUDAGraph11capture_endEv, kTorchCuda)(graph);
}

}  // namespace memlane::torch
