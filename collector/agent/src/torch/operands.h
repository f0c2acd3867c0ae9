// Turns the pointers found in a kernel's parameters into reads and writes with extents.
#pragma once

#include "recorder.h"
#include "torch/calls.h"

namespace memlane::torch {

// `builtIn` tells that the kernel belongs to one of PyTorch's own operators, observed or not.
// Pointers are only ever refined or dropped, never added.
void refineOperands(Work& work, Calls& calls, bool builtIn);

// Later kernels are not the first writers of the fresh blocks that this work touches.
void markTouched(const Work& work, Calls& calls);

}  // namespace memlane::torch
