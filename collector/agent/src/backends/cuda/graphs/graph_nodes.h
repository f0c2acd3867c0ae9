// Describes the nodes that the program adds to graphs or changes, from their parameters.
#pragma once

#include <vector>

#include "backends/cuda/graphs/node_versions.h"

namespace memlane {

// None of these may be called under the Lock.
Node kernelNode(const CUDA_KERNEL_NODE_PARAMS_v1& parameters, CUkernel fallback = nullptr);
Node copyNode(const CUDA_MEMCPY3D& parameters);
Node memsetNode(const CUDA_MEMSET_NODE_PARAMS& parameters);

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
