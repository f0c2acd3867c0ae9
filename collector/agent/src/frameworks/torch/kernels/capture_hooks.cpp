#include "frameworks/torch/kernels/attention.h"
#include "frameworks/torch/kernels/capture.h"
#include "frameworks/torch/library.h"
#include "frameworks/torch/memory/pools.h"

namespace memlane::torch {

// at::cuda::CUDAGraph::capture_begin(MempoolId_t, cudaStreamCaptureMode)
extern "C" MEMLANE_EXPORT void _ZN2at4cuda9CUDAGraph13capture_beginESt4pairIyyE21cudaStreamCaptureMode(
    void* graph, abi::MempoolId mempool, int mode) {
  onCaptureBeginning(__builtin_return_address(0));
  MEMLANE_ORIGINAL(_ZN2at4cuda9CUDAGraph13capture_beginESt4pairIyyE21cudaStreamCaptureMode, kTorchCuda)
  (graph, mempool, mode);
  markGraphPool(mempool);
  onCaptureBegun();
  renewAttention();
}

}  // namespace memlane::torch
