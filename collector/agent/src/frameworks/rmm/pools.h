// RMM's pool, arena and fixed-size resources. Its binning resource is made of the last.
#pragma once

#include <string_view>

namespace memlane::rmm {

// Whether the library at `path` is a release of RMM whose resources are hooked, so that none of its memory is opaque.
bool showsBlocks(std::string_view path);

}  // namespace memlane::rmm
