#pragma once

#include <string>

namespace memlane {

// A subscriber that can also patch kernels. It cannot run beside CUPTI.
std::string subscribeToSanitizer();

}  // namespace memlane
