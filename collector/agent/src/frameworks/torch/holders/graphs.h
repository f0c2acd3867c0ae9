// Which blocks autograd has saved, and which tensors' graphs lead to them.
#pragma once

#include <cstddef>
#include <vector>

#include "core/flat_map.h"

namespace memlane::torch {

// From then on, a large block that autograd saves is marked with its node.
void followSavedTensors();

class GraphWalk {
 public:
  // The keys of the nodes beneath a TensorImpl, but for those beneath the tensors that were passed before.
  std::vector<uint64_t> newNodes(const char* tensor);

 private:
  FlatMap<bool> seen_;
};

}  // namespace memlane::torch
