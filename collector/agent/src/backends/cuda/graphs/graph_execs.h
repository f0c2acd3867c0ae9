// Executable graphs: the order of their steps, their updates and their launches.
#pragma once

#include "backends/cuda/graphs/graph_nodes.h"
#include "backends/cuda/subscriber/call.h"

namespace memlane {

void onInstantiate(const Call& call, const CUgraphExec* handle, CUgraph graph, uint64_t flags);
void onExecUpdated(CUgraphExec handle, CUgraph graph);
// `original` is a node of the graph that was instantiated.
void onExecNodeSet(CUgraphExec handle, CUgraphNode original, Node node);
void onExecNodeSet(CUgraphExec handle, CUgraphNode original, const CUgraphNodeParams& parameters);
void onExecChildSet(CUgraphExec handle, CUgraphNode original, CUgraph child);
void onExecNodeEnabled(CUgraphExec handle, CUgraphNode original, bool enabled);
void onExecDestroyed(CUgraphExec handle);
void beforeGraphLaunch(const Call& call, CUgraphExec handle, CUstream stream);
void onGraphLaunch(const Call& call, CUgraphExec handle, CUstream stream);

}  // namespace memlane
