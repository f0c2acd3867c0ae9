// Turns the pointers found in a kernel's parameters into reads and writes with extents.
#pragma once

#include "core/recorder.h"
#include "frameworks/torch/operators/calls.h"

namespace memlane::torch {

// `builtIn` tells that the kernel belongs to one of PyTorch's own operators, observed or not.
// Pointers are refined or given a remark. Only those in unused slots are left out, and they are counted.
void refineAccesses(Work& work, Calls& calls, bool builtIn);

// Later kernels are not the first writers of the fresh blocks that this work accesses.
void markAccessed(const Work& work, Calls& calls);

}  // namespace memlane::torch
