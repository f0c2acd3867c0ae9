// CUPTI and the Sanitizer API both give each of the driver's symbols a number, and the same one.
#pragma once

#include <functional>

#include "backends/cuda/subscriber/hooks.h"

namespace memlane {

// For a subscriber that has enabled every call: turns the irrelevant ones off again. `enable` says whether its library
// knows the number. False if the library lacks a call that the driver has.
bool chooseCallbacks(const std::function<bool(uint32_t number, bool enabled)>& enable);

// `symbol` is read only the first time, and only for a call that is newer than the headers of this build.
const Hook& numberedHook(uint32_t number, const char* symbol);

}  // namespace memlane
