// A framework's extension, loaded locally together with its own NCCL.
#include <dlfcn.h>

#include <thread>

#include "nccl.h"
#include "scenario.h"

constexpr int kFloat32 = 7;
static Communicator four;

extern "C" int collectives() {
  CUstream stream = newStream();
  ncclAllGather(pointer(A), pointer(B), 2, kFloat32, &four, stream);
  ncclGroupStart();
  ncclBroadcast(pointer(C), pointer(A), 1, kFloat32, 0, &four, stream);
  ncclSend(pointer(B), 3, kFloat32, 2, &four, stream);
  ncclGroupEnd();
  return ncclSend(pointer(B), 3, kFloat32, 99, &four, stream);
}

extern "C" int collectivesByName() {
  void* send = dlsym(dlopen("libnccl.so.2", RTLD_NOW), "ncclSend");
  return reinterpret_cast<decltype(&ncclSend)>(send)(pointer(B), 3, kFloat32, 2, &four, nullptr);
}

extern "C" int inPlace() {
  CUstream stream = newStream();
  ncclAllGather(pointer(A + 8), pointer(A), 2, kFloat32, &four, stream);
  ncclGather(pointer(A + 8), pointer(A), 2, kFloat32, 1, &four, stream);
  ncclScatterConfig(pointer(A), pointer(A + 8), 2, kFloat32, 1, &four, stream, nullptr);
  return ncclBroadcast(pointer(A), pointer(A), 2, kFloat32, 1, &four, stream);
}

static int groupOverStreams(Communicator communicator) {
  CUstream first = newStream(), second = newStream();
  ncclGroupStart();
  ncclAllGather(pointer(A), pointer(A), 1, kFloat32, &communicator, first);
  ncclBroadcast(pointer(B), pointer(C), 1, kFloat32, 0, &communicator, second);
  return ncclGroupEnd();
}

extern "C" int groupOfFour() { return groupOverStreams({4}); }
extern "C" int groupOfOne() { return groupOverStreams({1}); }

static int receive(Launch when, CUstream stream = newStream()) {
  Communicator communicator{4, when};
  int state = ncclRecv(pointer(B), 3, kFloat32, 2, &communicator, stream);
  ncclCommGetAsyncError(&communicator, &state);
  return state;
}

extern "C" int launchedAtOnce() { return receive(Launch::FromThreadAtOnce); }
extern "C" int launchedLater() { return receive(Launch::FromThreadLater); }

extern "C" int launchedLaterInCapture() {
  CUstream stream = newStream();
  mocked(stream).capture = new mock::Graph();
  CALL(cuStreamBeginCapture_v2, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  return receive(Launch::FromThreadLater, stream);
}

extern "C" int flagsAndSignals() {
  Communicator communicator{4, Launch::InCall, true};
  CUstream stream = newStream();
  ncclAllGather(pointer(A), pointer(B), 2, kFloat32, &communicator, stream);
  ncclPutSignal(pointer(A), 3, kFloat32, 2, nullptr, 0, 0, 0, 0, &communicator, stream);
  return ncclWaitSignal(1, nullptr, &communicator, stream);
}

extern "C" int unknownCall() {
  newStream();
  Id id{};
  id.bytes[127] = 2;
  return ncclFromTheFuture(1, id, 4, 8);
}

// Each bit is a way of probing that found what this NCCL lacks.
extern "C" int probes() {
  newStream();
  return (ncclAlltoAll ? 1 : 0) | (dlsym(RTLD_DEFAULT, "ncclAlltoAll") ? 2 : 0) |
         (dlsym(dlopen(nullptr, RTLD_NOW), "ncclAllGather") ? 4 : 0);
}

// As a second NCCL does, which is linked into this extension.
static void launchStatically() {
  static mock::Kernel kernel{"_Z21ncclDevKernel_Generic4Args", {8}};
  launch(kernel, nullptr, C);
}

extern "C" int seenThenStatic() { return collectives(), launchStatically(), 0; }
extern "C" int nonBlockingThenStatic() { return launchedLater(), std::thread(launchStatically).join(), 0; }

extern "C" int reserves() {
  CUdeviceptr address = PINNED;
  CALL(cuMemAlloc_v2, &address, SIZE);
  return 0;
}

// The buffer comes back at the same address, so XLA sees no reason to update the node.
extern "C" int keepsNode() {
  mock::Node node{{CU_GRAPH_NODE_TYPE_MEMSET}};
  node.parameters.memset = {A, 0, 0, 4, 2, 1};
  mock::Graph graph{{&node}};
  auto exec = reinterpret_cast<CUgraphExec>(0x300);
  CALL(cuGraphInstantiateWithFlags, &exec, reinterpret_cast<CUgraph>(&graph), 0);
  CALL(cuGraphLaunch, exec, nullptr);
  CALL(cuMemFree_v2, A);
  allocate(A);
  CALL(cuGraphLaunch, exec, nullptr);
  return 0;
}
