#include "backends/cuda/graphs/graph_execs.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "backends/cuda/calling_framework.h"
#include "backends/cuda/card/card.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/footprints/modules.h"
#include "backends/cuda/footprints/watch.h"
#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/ordering/events.h"
#include "core/backend.h"
#include "core/host/in_flight.h"
#include "core/log/records.generated.h"
#include "core/session.h"

namespace memlane {
namespace {

struct Step {
  Node node;
  std::vector<uint32_t> after;
  bool startsEarly = false;
  bool enabled = true;

  uint32_t nodeId() const { return node && enabled ? node->id : 0; }
  bool usesPinned() const { return node && !node->pinnedAccesses.empty(); }
};

// A child graph lies between two empty steps, the first of which stands for its node.
struct Plan {
  std::vector<Step> steps;
  std::unordered_map<CUgraphNode, uint32_t> stepOfNode;
};

struct Exec : Plan {
  uint32_t id = 0;
  bool managesMemory = false;
  bool runsOnHost = false;
  bool rebindsAtLaunch = false;
  bool freesAtLaunch = false;
  // Some version of one of its nodes has.
  bool usesPinned = false;
};

struct Execs {
  std::unordered_map<CUgraphExec, Exec> byHandle;
  uint32_t count = 0;
};

struct Dependent {
  CUgraphNode node;
  // Otherwise it waits only until the kernel has begun, and so for what the kernel waits for.
  bool awaitsEnd;
};

struct Vertex {
  std::vector<Dependent> dependents;
  size_t unplacedDependencies = 0;
  std::vector<uint32_t> after;
  bool startsEarly = false;
};

std::unordered_map<CUgraphNode, Vertex> verticesOf(CUgraph graph) {
  size_t count = 0;
  driver().graphEdges(graph, nullptr, nullptr, nullptr, &count);
  std::vector<CUgraphNode> from(count), to(count);
  std::vector<CUgraphEdgeData> data(count);
  if (count) driver().graphEdges(graph, from.data(), to.data(), data.data(), &count);
  std::unordered_map<CUgraphNode, Vertex> vertices;
  for (size_t i = 0; i < count; i++) {
    const bool isProgrammatic = data[i].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    const bool awaitsEnd = isProgrammatic || data[i].from_port != CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER;
    vertices[from[i]].dependents.push_back({to[i], awaitsEnd});
    vertices[to[i]].unplacedDependencies++;
    vertices[to[i]].startsEarly |= isProgrammatic;
  }
  return vertices;
}

// Appends the graph in dependency order, its roots after `start`. Returns the steps that end it.
std::vector<uint32_t> flatten(CUgraph graph, const std::vector<uint32_t>& start, Plan& plan) {
  auto append = [&](Node node, std::vector<uint32_t> after) {
    plan.steps.push_back({std::move(node), std::move(after)});
    return static_cast<uint32_t>(plan.steps.size() - 1);
  };
  auto vertices = verticesOf(graph);
  std::vector<CUgraphNode> ready;
  for (CUgraphNode handle : nodesOf(graph)) {
    if (vertices[handle].unplacedDependencies > 0) continue;
    vertices[handle].after = start;
    ready.push_back(handle);
  }
  std::vector<uint32_t> ends = ready.empty() ? start : std::vector<uint32_t>();
  for (size_t i = 0; i < ready.size(); i++) {
    CUgraphNode handle = ready[i];
    Vertex& vertex = vertices[handle];
    uint32_t step = plan.stepOfNode[handle] = append(nodeOf(handle), std::move(vertex.after));
    plan.steps[step].startsEarly = vertex.startsEarly;
    if (CUgraph child = childGraphOf(handle)) step = append(nullptr, flatten(child, {step}, plan));
    const auto& dependents = vertex.dependents;
    if (std::none_of(dependents.begin(), dependents.end(), [](auto& each) { return each.awaitsEnd; })) {
      ends.push_back(step);
    }
    for (auto [dependent, awaitsEnd] : dependents) {
      std::vector<uint32_t>& after = vertices[dependent].after;
      if (awaitsEnd) after.push_back(step);
      if (!awaitsEnd) after.insert(after.end(), plan.steps[step].after.begin(), plan.steps[step].after.end());
      if (--vertices[dependent].unplacedDependencies == 0) ready.push_back(dependent);
    }
  }
  return ends;
}

Plan planOf(CUgraph graph) {
  Plan plan;
  flatten(graph, {}, plan);
  return plan;
}

void write(Exec& exec) {
  struct Written {
    uint32_t node;
    const std::vector<uint32_t>& after;
    bool startsEarly;
  };
  std::vector<Written> steps;
  for (const Step& step : exec.steps) steps.push_back({step.nodeId(), step.after, step.startsEarly});
  for (const Step& step : exec.steps) exec.usesPinned |= step.usesPinned();
  records::graphExec(exec.id, exec.rebindsAtLaunch, exec.runsOnHost, exec.freesAtLaunch, steps);
}

Exec* execOf(CUgraphExec handle) {
  auto& execs = processState<Execs>().byHandle;
  auto known = execs.find(handle);
  return known == execs.end() ? nullptr : &known->second;
}

// `change` swaps old versions out rather than dropping them, so that they outlive the record that replaces them.
template <class Change>
bool tryToChangeStep(CUgraphExec handle, CUgraphNode original, uint32_t offset, Change change) {
  Lock lock;
  Exec* exec = execOf(handle);
  if (!exec) return true;
  auto known = exec->stepOfNode.find(original);
  if (known == exec->stepOfNode.end() || known->second + offset >= exec->steps.size()) return false;
  uint32_t index = known->second + offset;
  change(exec->steps[index]);
  exec->usesPinned |= exec->steps[index].usesPinned();
  records::graphStep(exec->id, index, exec->steps[index].nodeId());
  return true;
}

template <class Change>
void changeStep(CUgraphExec handle, CUgraphNode original, uint32_t offset, Change change) {
  if (tryToChangeStep(handle, original, offset, change)) return;
  noteBlindSpot(BlindSpot::GraphContents, "A change to an executable graph could not be matched to its node.");
}

// False if a pause keeps it out of the log.
bool writeLaunch(const Call& call, CUgraphExec handle, const StreamInfo& stream, StackId stack) {
  Lock lock;
  Exec* exec = execOf(handle);
  if (!exec || !stream.id) return true;
  bool paused = !isRecording();
  // What a graph allocates during a pause may be used after it.
  if (paused && !exec->managesMemory) return false;
  if (paused) backend::assumeAllComplete();
  if (paused && exec->rebindsAtLaunch) restateMemory();
  beforeQueueing();
  const bool watched = footprints::isWatching();
  records::graphLaunch(exec->id, stream.id, stack, watched);
  if (watched) footprints::noteLogged();
  if (paused) writeHostSync(scopeOf(stream), call.name, stack);
  if (paused || !exec->usesPinned) return true;
  for (const Step& step : exec->steps) {
    if (step.nodeId()) host::onQueued(stream.id, stream.context.id, step.node->pinnedAccesses);
  }
  return true;
}

// In the order of their steps. Returns whether they have to run in it.
bool listKernels(CUgraphExec handle, std::vector<footprints::PlannedKernel>& kernels) {
  Lock lock;
  const Exec* exec = execOf(handle);
  if (!exec) return false;
  std::vector<CUgraphNode> handles(exec->steps.size());
  for (auto [node, index] : exec->stepOfNode) handles[index] = node;
  bool isChain = true;
  for (uint32_t i = 0; i < exec->steps.size(); i++) {
    const auto& [node, after, startsEarly, enabled] = exec->steps[i];
    isChain &= enabled && (i == 0 || std::count(after.begin(), after.end(), i - 1));
    if (node && node->kernel) kernels.push_back({handles[i], i, node->kernel, enabled && node->isWatched});
  }
  return isChain;
}

}  // namespace

void onInstantiate(const Call& call, const CUgraphExec* handle, CUgraph graph, uint64_t flags) {
  if (call.context)
    readCard(contextOf(call.context).device, call.entering ? CardOccasion::BeforeGraph : CardOccasion::Graph);
  if (!call.succeeded()) return;
  if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) {
    noteBlindSpot(BlindSpot::GraphContents, "Launches of a graph from the GPU were not seen.");
  }
  Exec exec{planOf(graph)};
  exec.freesAtLaunch = flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
  exec.rebindsAtLaunch = callerRevalidatesGraphs();
  for (const Step& step : exec.steps) {
    exec.managesMemory |= step.node && step.node->managesMemory;
    exec.runsOnHost |= step.node && step.node->runsOnHost;
  }
  Lock lock;
  Execs& execs = processState<Execs>();
  exec.id = ++execs.count;
  write(execs.byHandle[*handle] = std::move(exec));
}

// The topology cannot change, and setters go on naming the nodes of the first graph.
void onExecUpdated(CUgraphExec handle, CUgraph graph) {
  Plan plan = planOf(graph);
  Lock lock;
  Exec* exec = execOf(handle);
  if (!exec) return;
  for (size_t i = 0; i < std::min(plan.steps.size(), exec->steps.size()); i++) {
    plan.steps[i].enabled = exec->steps[i].enabled;
  }
  exec->steps.swap(plan.steps);
  write(*exec);
}

void onExecNodeSet(CUgraphExec handle, CUgraphNode original, Node node) {
  changeStep(handle, original, 0, [&](Step& step) { step.node.swap(node); });
}

void onExecNodeSet(CUgraphExec handle, CUgraphNode original, const CUgraphNodeParams& p) {
  switch (p.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return onExecNodeSet(handle, original, kernelNodeOf(p.kernel));
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return onExecNodeSet(handle, original, copyNode(p.memcpy.copyParams));
    case CU_GRAPH_NODE_TYPE_MEMSET: {
      auto& set = p.memset;
      return onExecNodeSet(handle, original,
                           memsetNode({set.dst, set.pitch, set.value, set.elementSize, set.width, set.height}));
    }
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return onExecNodeSet(handle, original, eventNode(EventAction::Record, eventIdOf(p.eventRecord.event)));
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      return onExecNodeSet(handle, original, eventNode(EventAction::Wait, eventIdOf(p.eventWait.event)));
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return onExecChildSet(handle, original, p.graph.graph);
    default:
      return;
  }
}

void onExecChildSet(CUgraphExec handle, CUgraphNode original, CUgraph child) {
  Plan plan = planOf(child);
  for (uint32_t i = 0; i < plan.steps.size(); i++) {
    changeStep(handle, original, 1 + i, [&](Step& step) { step.node.swap(plan.steps[i].node); });
  }
}

void onExecNodeEnabled(CUgraphExec handle, CUgraphNode original, bool enabled) {
  changeStep(handle, original, 0, [&](Step& step) { step.enabled = enabled; });
}

void onExecDestroyed(CUgraphExec handle) {
  Lock lock;
  if (auto exec = processState<Execs>().byHandle.extract(handle))
    records::destroy(Destroyed::GraphExec, exec.mapped().id);
}

void beforeGraphLaunch(const Call& call, CUgraphExec handle, CUstream stream) {
  if (!footprints::canWatch() || !isRecording() || captureOf(call, stream).active) return;
  std::vector<footprints::PlannedKernel> kernels;
  const bool isChain = listKernels(handle, kernels);
  footprints::planWatch(call.context, std::move(kernels), isChain);
}

void onGraphLaunch(const Call& call, CUgraphExec handle, CUstream stream) {
  const bool runs = call.succeeded() && !captureOf(call, stream).active;
  if (runs && !writeLaunch(call, handle, streamOf(call, stream), currentStack())) noteSkippedWork();
  footprints::finishWatch(call, stream);
}

}  // namespace memlane
