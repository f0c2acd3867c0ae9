#pragma once

#include "core/recorder.h"

namespace memlane {

// A return address, which memlane-run turns into a function, file and line after the run.
FrameId internNativeFrame(std::string_view module, uint64_t offset);
// "FILE:LINE " for each Python frame, innermost first and without folders. Slow for a stack that is new to it.
std::string pythonLinesOf(StackId stack);

}  // namespace memlane
