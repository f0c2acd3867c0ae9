// What an operator's schema and name say about the memory that it accesses.
#pragma once

#include <string>
#include <vector>

#include "core/recorder.h"

namespace memlane::torch {

struct Operator {
  StringId nameId;
  // PyTorch's own. Only these are trusted to access nothing but their tensors, as their schemas say.
  bool builtIn;
  // It gives its first argument another shape or storage.
  bool reshapes;
  // Every element of every argument is accessed, whichever kernels do it.
  bool coversArguments;
  // Every element of what it allocates is written.
  bool coversResults;
  // Its kernels are elementwise, but a mask decides which elements matter.
  bool masks;
  // With all of its tensors on the host, it accesses them there: every element, or those that an index or mask picks.
  enum class OnHost : uint8_t { Unknown, Whole, Part } onHost;
  // By argument. Empty if the schema could not be read.
  std::vector<Mode> modes;
  std::string name;
};

// `schema` is a c10::FunctionSchema with that many arguments.
[[gnu::cold]] Operator describeOperator(const char* name, const char* schema, size_t arguments);

}  // namespace memlane::torch
