#include "frameworks/torch/kernels/capture.h"

#include <atomic>
#include <optional>

#include "frameworks/python/stack.h"
#include "frameworks/torch/kernels/attention.h"
#include "frameworks/torch/library.h"
#include "frameworks/torch/memory/pools.h"

namespace memlane::torch {
namespace {

std::atomic<int> capturesUnderWay{0};
// A call that throws is not seen to end, but the thread then moves on from its instruction.
thread_local std::optional<uint64_t> beginningAt;

}  // namespace

bool isCapturing() { return capturesUnderWay > 0; }

bool isBeginningCapture() { return beginningAt && *beginningAt == python::position().instruction; }

// at::cuda::CUDAGraph::capture_begin(MempoolId_t, cudaStreamCaptureMode)
extern "C" MEMLANE_EXPORT void _ZN2at4cuda9CUDAGraph13capture_beginESt4pairIyyE21cudaStreamCaptureMode(
    void* graph, abi::MempoolId mempool, int mode) {
  if (isAttached()) beginningAt = python::position().instruction;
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
