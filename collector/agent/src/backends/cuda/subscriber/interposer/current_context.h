#pragma once

#include <cuda.h>

namespace memlane::interposer {

// If its handle has stood for another context until now, the end of that one is delivered first.
CUcontext currentContext();

// Delivers the end of a context, so that its handle may stand for a new one.
void endContext(CUcontext context);

}  // namespace memlane::interposer
