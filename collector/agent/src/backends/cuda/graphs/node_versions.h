// Graph nodes are written as they are made or changed, while their pointers still name the right blocks.
#pragma once

#include <cuda.h>

#include <memory>
#include <optional>

#include "backends/cuda/work/draft.h"

namespace memlane {

// One version of a node, shared by the graphs and executables that hold it.
struct NodeVersion {
  uint32_t id;
  bool managesMemory = false;
  bool runsOnHost = false;
  std::vector<Access> pinnedAccesses;
  const Kernel* kernel = nullptr;
  bool isWatched = false;
  ~NodeVersion();
};
// Null for a node that does nothing of interest.
using Node = std::shared_ptr<const NodeVersion>;

// None of these may be called under the Lock.
Node workNode(WorkDraft& work);
Node allocNode(Address address, uint64_t size, int device);
Node freeNode(Address address);
Node eventNode(EventAction action, uint32_t event);

void setNode(CUgraphNode handle, Node node);
std::optional<Node> knownNode(CUgraphNode handle);
void forgetNode(CUgraphNode handle);

CUgraphNodeType typeOf(CUgraphNode handle);

}  // namespace memlane
