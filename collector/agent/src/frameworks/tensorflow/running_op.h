// TensorFlow runs a function's ops on threads of its own, which have no Python frames.
#pragma once

#include "core/recorder.h"
#include "core/stacks/modules.h"

namespace memlane::tensorflow {

void findOpNames(const Module& framework);
// The name of the op that this thread is running, or 0.
StringId runningOp();
// That op as a frame, beneath the Python call that is waiting for it if there is just one. Else kNoStack.
StackId runningOpStack();

}  // namespace memlane::tensorflow
