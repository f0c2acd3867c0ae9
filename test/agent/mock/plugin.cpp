// A framework's extension, loaded locally together with its own NCCL.
#include <dlfcn.h>

#include <thread>

#include "scenario.h"

extern "C" {
int ncclGroupStart();
int ncclGroupEnd();
int ncclAllGather(const void*, void*, size_t, int, void*, CUstream);
int ncclBroadcast(const void*, void*, size_t, int, int, void*, CUstream);
int ncclSend(const void*, size_t, int, int, void*, CUstream);
int ncclRecv(void*, size_t, int, int, void*, CUstream);
int ncclCommGetAsyncError(void*, int*);
}

constexpr int kFloat32 = 7;
static void* const communicator = pointer(1);

extern "C" int collectives() {
  CUstream stream = newStream();
  ncclAllGather(pointer(A), pointer(B), 2, kFloat32, communicator, stream);
  ncclGroupStart();
  ncclBroadcast(pointer(C), pointer(A), 1, kFloat32, 0, communicator, stream);
  ncclSend(pointer(B), 3, kFloat32, 2, communicator, stream);
  ncclGroupEnd();
  return ncclSend(pointer(B), 3, kFloat32, 99, communicator, stream);
}

extern "C" int collectivesByName() {
  void* library = dlopen("libnccl.so.2", RTLD_NOW);
  return reinterpret_cast<decltype(&ncclSend)>(dlsym(library, "ncclSend"))(pointer(B), 3, kFloat32, 2, communicator,
                                                                           nullptr);
}

extern "C" int collectivesBothWays() { return collectives(), collectivesByName(); }

extern "C" int nonBlocking() {
  int state = ncclRecv(pointer(B), 3, kFloat32, 2, communicator, newStream());
  ncclCommGetAsyncError(communicator, &state);
  return state;
}

extern "C" int nonBlockingInCapture() {
  CUstream stream = newStream();
  mocked(stream).capture = new mock::Graph();
  CALL(cuStreamBeginCapture_v2, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  return ncclRecv(pointer(B), 3, kFloat32, 2, communicator, stream);
}

extern "C" int nonBlockingThenByName() { return nonBlocking(), collectivesByName(); }

// As a second NCCL, linked into this extension, launches for a non-blocking communicator.
extern "C" int nonBlockingThenStatic() {
  static mock::Kernel kernel{"_Z21ncclDevKernel_Generic4Args", {8}};
  int state = nonBlocking();
  std::thread([] { launch(kernel, nullptr, C); }).join();
  return state;
}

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
