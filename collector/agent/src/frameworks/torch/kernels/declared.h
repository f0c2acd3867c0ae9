#pragma once

#include "core/recorder.h"
#include "frameworks/torch/operators/calls.h"

namespace memlane::torch {

// True for the kernels of PyTorch's own operators, but for those that find their bytes through an index.
// analysis/evidence/kernel-origin.ts draws the same line, to say where --deep would see more.
bool declaresAccesses(const Kernel& kernel, const Calls& calls);

}  // namespace memlane::torch
