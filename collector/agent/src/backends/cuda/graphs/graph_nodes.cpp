#include "backends/cuda/graphs/graph_nodes.h"

#include <atomic>
#include <unordered_map>

#include "backends/cuda/driver.h"
#include "backends/cuda/memory/allocations.h"
#include "backends/cuda/ordering/events.h"
#include "backends/cuda/work/copies.h"
#include "backends/cuda/work/kernels.h"
#include "core/session.h"

namespace memlane {
namespace {

enum class Action : uint8_t { Work, Alloc, Free, Record, Wait };

struct Nodes : std::unordered_map<CUgraphNode, Node> {};

std::atomic<uint32_t> versionCount{0};

template <class Encode>
std::shared_ptr<NodeVersion> writeNode(Action action, Encode encode) {
  auto node = std::make_shared<NodeVersion>();
  node->id = ++versionCount;
  node->managesMemory = action == Action::Alloc || action == Action::Free;
  Lock lock;
  restateMemory();
  Record record(Tag::GraphNode);
  encode(record.now().number(node->id).number(action));
  record.write();
  return node;
}

Node writeWorkNode(const WorkDraft& work) {
  auto node = writeNode(Action::Work, [&](Record& record) { work.encode(record); });
  node->accesses = work.accesses;
  node->work.emplace(work, node->accesses);
  return node;
}

Node allocNode(const CUDA_MEM_ALLOC_NODE_PARAMS& memory) {
  StackId stack = currentStack();
  Lock lock;
  addGraphMemory(memory.dptr, memory.bytesize);
  return writeNode(Action::Alloc, [&](Record& record) {
    record.address(memory.dptr).number(memory.bytesize).device(deviceAt(memory.poolProps.location)).number(stack);
  });
}

Node freeNode(Address address) {
  StackId stack = currentStack();
  return writeNode(Action::Free, [&](Record& record) { record.address(address).number(stack); });
}

Node readNode(CUgraphNode handle) {
  const Driver& cuda = driver();
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  cuda.cuGraphNodeGetType(handle, &type);
  switch (type) {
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
      if (CUevent event; cuda.cuGraphEventRecordNodeGetEvent(handle, &event)) return eventNode(type, event);
      break;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      if (CUevent event; cuda.cuGraphEventWaitNodeGetEvent(handle, &event)) return eventNode(type, event);
      break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
      if (CUDA_MEM_ALLOC_NODE_PARAMS p{}; cuda.cuGraphMemAllocNodeGetParams(handle, &p)) return allocNode(p);
      break;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      if (CUdeviceptr address; cuda.cuGraphMemFreeNodeGetParams(handle, &address)) return freeNode(address);
      break;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
      note(NoteKind::NotChecked, "The work inside a graph's conditional nodes was not checked.");
      return nullptr;
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
      note(NoteKind::NotChecked, "A graph signals or waits through memory or a semaphore; that ordering is unknown.");
      return nullptr;
    default:
      break;
  }
  note(NoteKind::NotChecked, "A graph has a node that could not be read.");
  return nullptr;
}

}  // namespace

NodeVersion::~NodeVersion() { writeDestroy(Destroyed::GraphNode, id); }

Node workNode(WorkDraft& work) {
  work.complete();
  return writeWorkNode(work);
}

Node renewed(const Node& node) { return node && node->work ? writeWorkNode(*node->work) : node; }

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

Node eventNode(CUgraphNodeType type, CUevent event) {
  StackId stack = currentStack();
  EventId id = eventIdOf(event);
  return writeNode(type == CU_GRAPH_NODE_TYPE_EVENT_RECORD ? Action::Record : Action::Wait,
                   [&](Record& record) { record.number(id).number(stack); });
}

void setNode(CUgraphNode handle, Node node) {
  Lock lock;
  processState<Nodes>()[handle] = std::move(node);
}

void describeNode(CUgraphNode handle) { setNode(handle, readNode(handle)); }

Node nodeOf(CUgraphNode handle) {
  {
    Lock lock;
    Nodes& nodes = processState<Nodes>();
    if (auto known = nodes.find(handle); known != nodes.end()) return known->second;
  }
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
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  CUgraph child = nullptr;
  driver().cuGraphNodeGetType(handle, &type);
  if (type == CU_GRAPH_NODE_TYPE_GRAPH) driver().cuGraphChildGraphNodeGetGraph(handle, &child);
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
  Lock lock;
  processState<Nodes>().erase(handle);
}

void onGraphDestroyed(CUgraph graph) {
  if (!graph) return;
  for (CUgraphNode handle : nodesOf(graph)) onNodeDestroyed(handle);
}

}  // namespace memlane
