#pragma once

#include <cstdint>
#include <vector>

#include "core/recorder.h"

namespace memlane {

// None of these may be called under the Lock.
// As currentStack, but during a pause too.
StackId callerStack();
StackId nativeStack();
// For a thread that works for others: its native stack is this one, until it borrows kNoStack. Returns the last.
StackId borrowStack(StackId stack);
// The return addresses of the innermost calls. Slow.
std::vector<uintptr_t> nativeCallers();

}  // namespace memlane
