#pragma once

#include <string_view>

#include "recorder.h"

namespace memlane {

// The framework that is asking the driver for memory on this thread, if it is one that carves such
// memory up by itself. Not under the Lock.
std::string_view opaqueOwnerOf(Registration registration);

}  // namespace memlane
