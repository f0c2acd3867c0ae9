#pragma once

#include <cstdint>
#include <vector>

#include "core/recorder.h"

namespace memlane {

// Neither may be called under the Lock.
StackId nativeStack();
// The return addresses of the innermost calls. Slow.
std::vector<uintptr_t> nativeCallers();

}  // namespace memlane
