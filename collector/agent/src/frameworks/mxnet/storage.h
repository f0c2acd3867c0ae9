// MXNet's pooled storage. Each of its blocks is one allocation of the driver, kept after a free for the next request.
#pragma once

#include "core/recorder.h"
#include "core/stacks/modules.h"

namespace memlane::mxnet {

// False if the release is not recognised.
bool hookStorage(const Module& library);
// The pool for which this thread is acquiring memory on `device`, or 0.
PoolId growingPool(int device);
// Whether any of these return addresses lies in a pooled storage manager.
bool isInManager(const std::vector<uintptr_t>& callers);

}  // namespace memlane::mxnet
