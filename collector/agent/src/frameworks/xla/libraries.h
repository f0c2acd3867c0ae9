// The libraries that hold a copy of XLA's allocators. One process may load both.
#pragma once

#include <string_view>

#include "core/stacks/modules.h"

namespace memlane::xla {

enum LibraryIndex { kJax, kTensorFlow, kLibraryCount };

struct Library {
  // Part of its path.
  std::string_view module;
  std::string_view framework;
};

constexpr Library kLibraries[kLibraryCount] = {{"/xla_cuda_plugin", "JAX"}, {"/libtensorflow_framework", "TensorFlow"}};

}  // namespace memlane::xla
