#pragma once

#include <string>

namespace memlane {

// The Subscriber over CUPTI's callbacks.
std::string subscribeToCupti();

}  // namespace memlane
