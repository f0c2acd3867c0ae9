// Notices the end of a context, which CUPTI and the Sanitizer API announce.
#pragma once

#include <cuda.h>

#include <string_view>

namespace memlane::interposer {

// Null unless the call can end a context.
void* teardownWrapperFor(std::string_view symbol, void* function);

// If its handle has stood for another context until now, the end of that one is delivered first.
CUcontext currentContext();

}  // namespace memlane::interposer
