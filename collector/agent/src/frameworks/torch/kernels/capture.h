// Follows PyTorch's graph captures.
#pragma once

namespace memlane::torch {

bool isCapturing();
// Whether this thread is inside CUDAGraph::capture_begin.
bool isBeginningCapture();

// Before capture_begin, which returns to `returnAddress`, and after it unless it threw.
void onCaptureBeginning(const void* returnAddress);
void onCaptureBegun();

}  // namespace memlane::torch
