// Follows PyTorch's graph captures.
#pragma once

namespace memlane::torch {

bool isCapturing();
// Whether this thread is inside CUDAGraph::capture_begin.
bool isBeginningCapture();

}  // namespace memlane::torch
