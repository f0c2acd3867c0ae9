// Describes graph nodes as they are made or changed, while their pointers still name the right blocks.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "backends/cuda/work/work.h"

namespace memlane {

// One version of a node, shared by the graphs and executables that hold it.
struct NodeVersion {
  uint32_t id;
  bool managesMemory = false;
  // Set for a node that does work. Its accesses are those below.
  std::optional<WorkDraft> work;
  std::vector<Access> accesses;
  ~NodeVersion();
};
// Null for a node that does nothing of interest.
using Node = std::shared_ptr<const NodeVersion>;

// The same node, with its pointers bound to the blocks that are live now. Needs the Lock.
Node renewed(const Node& node);

// None of these may be called under the Lock.
Node workNode(WorkDraft& work);
Node kernelNode(const CUDA_KERNEL_NODE_PARAMS_v1& parameters, CUkernel fallback = nullptr);
Node copyNode(const CUDA_MEMCPY3D& parameters);
Node memsetNode(const CUDA_MEMSET_NODE_PARAMS& parameters);
Node eventNode(CUgraphNodeType type, CUevent event);

// Later versions of the driver's parameter structs begin as the first did.
template <class Parameters>
Node kernelNodeOf(const Parameters& parameters) {
  CUDA_KERNEL_NODE_PARAMS_v1 first{};
  first.func = parameters.func;
  first.gridDimX = parameters.gridDimX;
  first.gridDimY = parameters.gridDimY;
  first.gridDimZ = parameters.gridDimZ;
  first.kernelParams = parameters.kernelParams;
  first.extra = parameters.extra;
  return kernelNode(first, parameters.kern);
}

void setNode(CUgraphNode handle, Node node);
// Reads the node's parameters back from the driver.
void describeNode(CUgraphNode handle);
// Describes it now if it was made unseen.
Node nodeOf(CUgraphNode handle);

std::vector<CUgraphNode> nodesOf(CUgraph graph);
// Null for any other kind of node.
CUgraph childGraphOf(CUgraphNode handle);

void onGraphCloned(CUgraph clone, CUgraph original);
// A node that was given a child graph, of which it holds a clone.
void onChildGraphSet(CUgraphNode handle, CUgraph original);
void onNodeSet(CUgraphNode handle, const CUgraphNodeParams& parameters);
// Both are called on entry, while the handles are valid.
void onNodeDestroyed(CUgraphNode handle);
void onGraphDestroyed(CUgraph graph);

}  // namespace memlane
