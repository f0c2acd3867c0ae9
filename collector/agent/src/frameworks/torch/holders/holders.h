// Finds what keeps large blocks alive. The allocator's hook only asks for a search: a thread of Python's makes it
// between two instructions, when it holds the GIL and none of PyTorch's locks.
#pragma once

#include "frameworks/torch/holders/large_blocks.h"

namespace memlane::torch {

// Once tensors can be read, and outside the allocator's lock.
void prepareHolderSearch();

// These may be called under the allocator's lock.
void onLargeBlock(const LargeBlock& block);
void onFailedRequest(int device);

}  // namespace memlane::torch
