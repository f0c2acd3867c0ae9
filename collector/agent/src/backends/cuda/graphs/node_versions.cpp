#include "backends/cuda/graphs/node_versions.h"

#include <unordered_map>

#include "backends/cuda/driver.h"
#include "backends/cuda/footprints/watch.h"
#include "backends/cuda/memory/driver_memory.h"
#include "core/host/in_flight.h"
#include "core/log/records.generated.h"
#include "core/session.h"

namespace memlane {
namespace {

struct Nodes : std::unordered_map<CUgraphNode, Node> {
  uint32_t versionCount = 0;
};

// Needs the Lock until the node's record is written.
std::shared_ptr<NodeVersion> newVersion() {
  restateMemory();
  auto node = std::make_shared<NodeVersion>();
  node->id = ++processState<Nodes>().versionCount;
  return node;
}

}  // namespace

NodeVersion::~NodeVersion() { records::destroy(Destroyed::GraphNode, id); }

Node workNode(WorkDraft& work) {
  work.complete();
  const bool isWatched = work.kernel && footprints::prepareNode(work.function, *work.kernel);
  Lock lock;
  auto node = newVersion();
  node->runsOnHost = work.kind == WorkKind::HostFunction;
  host::selectPinned(work.accesses, node->pinnedAccesses);
  node->kernel = work.kernel;
  node->isWatched = isWatched;
  records::workNode(node->id, work);
  return node;
}

Node allocNode(Address address, uint64_t size, int device) {
  StackId stack = currentStack();
  Lock lock;
  addGraphMemory(address, size);
  auto node = newVersion();
  node->managesMemory = true;
  records::allocNode(node->id, address, size, device, stack);
  return node;
}

Node freeNode(Address address) {
  StackId stack = currentStack();
  Lock lock;
  auto node = newVersion();
  node->managesMemory = true;
  records::freeNode(node->id, address, stack);
  return node;
}

Node eventNode(EventAction action, uint32_t event) {
  StackId stack = currentStack();
  Lock lock;
  auto node = newVersion();
  records::eventNode(node->id, action, event, stack);
  return node;
}

void setNode(CUgraphNode handle, Node node) {
  Lock lock;
  processState<Nodes>()[handle] = std::move(node);
}

std::optional<Node> knownNode(CUgraphNode handle) {
  Lock lock;
  Nodes& nodes = processState<Nodes>();
  auto known = nodes.find(handle);
  return known == nodes.end() ? std::nullopt : std::optional(known->second);
}

void forgetNode(CUgraphNode handle) {
  Lock lock;
  processState<Nodes>().erase(handle);
}

CUgraphNodeType typeOf(CUgraphNode handle) {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  driver().cuGraphNodeGetType(handle, &type);
  return type;
}

}  // namespace memlane
