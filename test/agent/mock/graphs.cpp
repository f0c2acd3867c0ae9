#include "scenario.h"

static CUgraph handle(mock::Graph& graph) { return reinterpret_cast<CUgraph>(&graph); }
static CUgraphNode handle(mock::Node* node) { return reinterpret_cast<CUgraphNode>(node); }
static CUgraphExec exec = reinterpret_cast<CUgraphExec>(0x300);

static mock::Node* addMemset(mock::Graph& graph, CUdeviceptr address) {
  mock::Node* node = graph.nodes.emplace_back(new mock::Node());
  node->parameters.type = CU_GRAPH_NODE_TYPE_MEMSET;
  node->parameters.memset = {address, 0, 0, 4, 2, 1};
  CUgraphNode added = handle(node);
  CALL(cuGraphAddMemsetNode, &added, handle(graph));
  return node;
}

SCENARIO(capture) {
  allocate(A);
  CUstream stream = newStream(), other = newStream();
  mock::Graph graph;
  mocked(stream).capture = &graph;
  CALL(cuStreamBeginCapture_v2, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  CUdeviceptr temporary = B;
  auto& memory = captureNode(stream, CU_GRAPH_NODE_TYPE_MEM_ALLOC)->parameters.alloc;
  memory.poolProps.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  memory.dptr = B;
  memory.bytesize = 64;
  CALL(cuMemAllocAsync, &temporary, 64, stream);
  launch(fill, stream, B);
  CALL(cuEventRecord, event(1), stream);
  CALL(cuStreamWaitEvent, stream, event(1), 0);
  launch(fill, other, A);
  captureNode(stream, CU_GRAPH_NODE_TYPE_MEM_FREE)->parameters.free.dptr = B;
  CALL(cuMemFreeAsync, B, stream);
  captureNode(stream, CU_GRAPH_NODE_TYPE_EVENT_RECORD)->parameters.eventRecord.event = event(2);
  CALL(cuEventRecordWithFlags, event(2), stream, CU_EVENT_RECORD_EXTERNAL);
  mocked(stream).capture = nullptr;
  CALL(cuStreamEndCapture, stream, nullptr);
  CALL(cuGraphInstantiateWithFlags, &exec, handle(graph), 0);
  CALL(cuGraphDestroy, handle(graph));
  CALL(cuGraphLaunch, exec, stream);
  CALL(cuGraphExecDestroy, exec);
}

SCENARIO(childGraphAndUpdates) {
  allocate(A);
  mock::Graph child, embedded, graph;
  for (CUdeviceptr address : {A, A + 8}) {
    mock::Node* original = addMemset(child, address);
    embedded.nodes.push_back(new mock::Node{original->parameters, nullptr, original});
  }
  // Added first, but last in order.
  mock::Node* last = addMemset(graph, A + 16);
  mock::Node* holder = graph.nodes.emplace_back(new mock::Node{{CU_GRAPH_NODE_TYPE_GRAPH}, &embedded});
  CUgraphNode added = handle(holder);
  CALL(cuGraphAddChildGraphNode, &added, handle(graph), nullptr, 0, handle(child));
  graph.edges.emplace_back(holder, last);
  CALL(cuGraphInstantiateWithFlags, &exec, handle(graph), 0);

  CUDA_MEMSET_NODE_PARAMS changed{A + 24, 0, 0, 1, 8, 1};
  CALL(cuGraphExecMemsetNodeSetParams, exec, handle(last), &changed, nullptr);
  CALL(cuGraphNodeSetEnabled, exec, handle(last), 0);
  CALL(cuGraphExecUpdate_v2, exec, handle(graph), nullptr);
  CALL(cuGraphNodeSetEnabled, exec, handle(last), 1);
}

SCENARIO(graphWithBlindSpots) {
  allocate(A);
  mock::Graph graph;
  mock::Node *first = addMemset(graph, A), *second = addMemset(graph, A + 8);
  graph.edges.emplace_back(first, graph.startsEarly = second);
  for (auto type : {CU_GRAPH_NODE_TYPE_HOST, CU_GRAPH_NODE_TYPE_CONDITIONAL, CU_GRAPH_NODE_TYPE_BATCH_MEM_OP}) {
    graph.nodes.push_back(new mock::Node{{type}});
  }
  CALL(cuGraphInstantiateWithFlags, &exec, handle(graph), 0);
  mock::Node stranger;
  CALL(cuGraphNodeSetEnabled, exec, handle(&stranger), 0);
  CALL(cuGraphLaunch, exec, nullptr);
}

SCENARIO(launchOrderEdge) {
  allocate(A);
  mock::Graph child, graph;
  mock::Node *first = addMemset(child, A), *begun = addMemset(child, A + 8), *next = addMemset(child, A + 16);
  child.edges = {{first, begun}, {begun, child.awaitsStart = next}};
  graph.nodes.push_back(new mock::Node{{CU_GRAPH_NODE_TYPE_GRAPH}, &child});
  CALL(cuGraphInstantiateWithFlags, &exec, handle(graph), CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
}

// Its record is larger than the log's window.
SCENARIO(hugeGraph) {
  mock::Graph graph;
  for (int i = 0; i < 120'000; i++) {
    graph.nodes.push_back(new mock::Node{{CU_GRAPH_NODE_TYPE_EMPTY}});
    if (i) graph.edges.emplace_back(graph.nodes[i - 1], graph.nodes[i]);
  }
  allocate(A);
  CALL(cuGraphInstantiateWithFlags, &exec, handle(graph), 0);
  launch(fill, nullptr, A);
}
