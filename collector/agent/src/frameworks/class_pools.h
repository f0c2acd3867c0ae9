// The pools that offer no hook, and are observed through their allocator's virtual methods: XLA's and MXNet's.
#pragma once

#include "core/types.h"

namespace memlane {

// Cheap unless a library has been loaded since the last call.
void hookNewLibraries();
// What this thread is doing for TensorFlow or for XLA's autotuner; else 0.
StringId runningOpName();
// The same as a frame, beneath the Python call that waits for it where that is known; else kNoStack.
StackId runningOpStack();

}  // namespace memlane
