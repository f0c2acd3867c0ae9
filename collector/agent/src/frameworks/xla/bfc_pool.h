// The BFC pools of JAX and TensorFlow, on the device and in pinned memory.
#pragma once

#include "core/recorder.h"
#include "frameworks/xla/libraries.h"

namespace memlane::xla {

// Replaces the methods of tsl::BFCAllocator that take and return a block. False if the class is not recognised.
bool hookBfcPools(LibraryIndex index, const Module& library);
// The pool for which this thread is acquiring memory on `device`, or 0.
PoolId growingBfcPool(int device);
// For a hooked library: whether any of these return addresses lies in its BFC allocator.
bool isInBfcAllocator(LibraryIndex index, const std::vector<uintptr_t>& callers);

}  // namespace memlane::xla
