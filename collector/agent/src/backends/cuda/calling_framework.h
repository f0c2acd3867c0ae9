// What follows from the library that is calling the driver.
#pragma once

#include <string_view>

#include "core/recorder.h"

namespace memlane {

// The path of the module that is calling CUDA on this thread, or empty. Not under the Lock.
std::string callingModule();

// The framework that is asking the driver for memory on this thread, if it is one that carves such
// memory up by itself. Not under the Lock.
std::string_view opaqueOwnerOf(Registration registration);

// Whether the caller is XLA, which before each launch of a graph updates the nodes whose buffers have
// moved. So a node that it leaves alone is right, even if its buffer was freed and allocated again.
bool callerRevalidatesGraphs();

bool callerIsNccl();

}  // namespace memlane
