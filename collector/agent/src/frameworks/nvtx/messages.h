#pragma once

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <string>

namespace memlane {

// NVTX leaves handles to the tool. A domain's or a registered string's is its own text here.
std::string messageText(int32_t type, const nvtxMessageValue_t& message);

}  // namespace memlane
