#include "backends/cuda/graphs/graph_nodes.h"

#include "backends/cuda/driver.h"
#include "backends/cuda/memory/allocations.h"
#include "backends/cuda/ordering/events.h"
#include "backends/cuda/work/copies.h"
#include "backends/cuda/work/kernels.h"

namespace memlane {
namespace {

Node readNode(CUgraphNode handle) {
  const Driver& cuda = driver();
  switch (typeOf(handle)) {
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_GRAPH:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
      return nullptr;
    case CU_GRAPH_NODE_TYPE_KERNEL:
      if (CUDA_KERNEL_NODE_PARAMS p{}; cuda.cuGraphKernelNodeGetParams(handle, &p)) return kernelNodeOf(p);
      break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      if (CUDA_MEMCPY3D p{}; cuda.cuGraphMemcpyNodeGetParams(handle, &p)) return copyNode(p);
      break;
    case CU_GRAPH_NODE_TYPE_MEMSET:
      if (CUDA_MEMSET_NODE_PARAMS p{}; cuda.cuGraphMemsetNodeGetParams(handle, &p)) return memsetNode(p);
      break;
    case CU_GRAPH_NODE_TYPE_HOST: {
      WorkDraft work(WorkKind::HostFunction, "host node");
      return workNode(work);
    }
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      if (Node node = readEventNode(handle)) return node;
      break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      if (Node node = readMemoryNode(handle)) return node;
      break;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
      noteBlindSpot(BlindSpot::GraphContents, "The work inside a graph's conditional nodes was not checked.");
      return nullptr;
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
      noteBlindSpot(BlindSpot::OutsideSignal,
                    "A graph signals or waits through memory or a semaphore; that ordering is unknown.");
      return nullptr;
    default:
      break;
  }
  noteBlindSpot(BlindSpot::GraphContents, "A graph has a node that could not be read.");
  return nullptr;
}

}  // namespace

Node kernelNode(const CUDA_KERNEL_NODE_PARAMS_v1& p, CUkernel fallback) {
  CUfunction function = p.func ? p.func : reinterpret_cast<CUfunction>(fallback);
  WorkDraft work = describeLaunch({function, {p.gridDimX, p.gridDimY, p.gridDimZ}, p.kernelParams, p.extra},
                                  kernelOf(function, nullptr));
  return workNode(work);
}

Node copyNode(const CUDA_MEMCPY3D& parameters) {
  WorkDraft work = describeCopy("memcpy node", copyOf(parameters), true);
  return workNode(work);
}

Node memsetNode(const CUDA_MEMSET_NODE_PARAMS& p) {
  WorkDraft work = describeMemset("memset node", p.dst, p.pitch, {p.width * p.elementSize, p.height}, true);
  return workNode(work);
}

void describeNode(CUgraphNode handle) { setNode(handle, readNode(handle)); }

Node nodeOf(CUgraphNode handle) {
  if (std::optional<Node> known = knownNode(handle)) return *known;
  Node node = readNode(handle);
  setNode(handle, node);
  return node;
}

std::vector<CUgraphNode> nodesOf(CUgraph graph) {
  size_t count = 0;
  driver().cuGraphGetNodes(graph, nullptr, &count);
  std::vector<CUgraphNode> handles(count);
  if (count) driver().cuGraphGetNodes(graph, handles.data(), &count);
  return handles;
}

CUgraph childGraphOf(CUgraphNode handle) {
  CUgraph child = nullptr;
  if (typeOf(handle) == CU_GRAPH_NODE_TYPE_GRAPH) driver().cuGraphChildGraphNodeGetGraph(handle, &child);
  return child;
}

void onGraphCloned(CUgraph clone, CUgraph original) {
  if (!clone || clone == original) return;
  for (CUgraphNode handle : nodesOf(original)) {
    CUgraphNode twin = nullptr;
    if (!driver().cuGraphNodeFindInClone(&twin, handle, clone)) continue;
    setNode(twin, nodeOf(handle));
    if (CUgraph child = childGraphOf(handle)) onChildGraphSet(twin, child);
  }
  // Those that the driver would not match up are described as they stand.
  for (CUgraphNode twin : nodesOf(clone)) nodeOf(twin);
}

void onChildGraphSet(CUgraphNode handle, CUgraph original) {
  setNode(handle, nullptr);
  onGraphCloned(childGraphOf(handle), original);
}

void onNodeSet(CUgraphNode handle, const CUgraphNodeParams& parameters) {
  if (parameters.type == CU_GRAPH_NODE_TYPE_GRAPH) return onChildGraphSet(handle, parameters.graph.graph);
  describeNode(handle);
}

void onNodeDestroyed(CUgraphNode handle) {
  if (!handle) return;
  onGraphDestroyed(childGraphOf(handle));
  forgetNode(handle);
}

void onGraphDestroyed(CUgraph graph) {
  if (!graph) return;
  for (CUgraphNode handle : nodesOf(graph)) onNodeDestroyed(handle);
}

}  // namespace memlane
