// Notices the end of a context, which CUPTI and the Sanitizer API announce.
#pragma once

#include <string_view>

namespace memlane::interposer {

// Null unless the call can end a context.
void* teardownWrapperFor(std::string_view symbol, void* function);

}  // namespace memlane::interposer
