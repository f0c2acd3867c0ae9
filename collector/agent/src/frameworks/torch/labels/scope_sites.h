// Tells what a scope is for from the code that opens it, before PyTorch spends anything on describing it.
#pragma once

#include <cstdint>

namespace memlane::torch {

enum class ScopePurpose : uint8_t {
  // An operator that may launch work, or a scope that may give work its name.
  Work,
  // An operator that leaves its work to others. It matters only as the outermost, and only for its name.
  Wrapper,
  // A view, an empty tensor, or the engine's label for an autograd node.
  Nothing,
};

// `site` is a return address.
ScopePurpose purposeOfScopeAt(const void* site);

}  // namespace memlane::torch
