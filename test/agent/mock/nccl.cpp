// Like NCCL: one kernel for a communicator's whole group, with stale pointers in it, and then an event.
#include "nccl.h"

#include <algorithm>
#include <thread>

#include "scenario.h"

namespace {

constexpr int kInvalidArgument = 4, kInProgress = 7;

int groupDepth = 0;
// The stream that was named last comes first.
std::map<Communicator*, std::vector<CUstream>> planned;

void launchOn(const Communicator& communicator, const std::vector<CUstream>& streams) {
  static mock::Kernel kernel{"_Z21ncclDevKernel_Generic4Args", {8}};
  for (size_t i = 1; i < streams.size(); i++) {
    CALL(cuEventRecord, event(9), streams[i]);
    CALL(cuStreamWaitEvent, streams[0], event(9), 0);
  }
  if (communicator.usesFlags) {
    captureNode(streams[0], CU_GRAPH_NODE_TYPE_BATCH_MEM_OP);
    CALL(cuStreamWaitValue32_v2, streams[0], C, 1, CU_STREAM_WAIT_VALUE_EQ);
  } else {
    launch(kernel, streams[0], C);
  }
  CALL(cuEventRecord, event(9), streams[0]);
  for (size_t i = 1; i < streams.size(); i++) CALL(cuStreamWaitEvent, streams[i], event(9), 0);
}

void launchPlanned() {
  for (auto& [communicator, streams] : planned) launchOn(*communicator, streams);
  planned.clear();
}

int flush() {
  if (groupDepth > 0 || planned.empty()) return 0;
  const Launch when = planned.begin()->first->launch;
  if (when == Launch::InCall) return launchPlanned(), 0;
  if (when == Launch::FromThreadAtOnce) std::thread([] { launchPlanned(); }).join();
  return kInProgress;
}

int transfer(Communicator* communicator, CUstream stream) {
  auto& streams = planned[communicator];
  if (!std::count(streams.begin(), streams.end(), stream)) streams.insert(streams.begin(), stream);
  return flush();
}

int collective(const void* in, void* out, Communicator* communicator, CUstream stream) {
  if (communicator->ranks > 1) return transfer(communicator, stream);
  if (in != out) CALL(cuMemcpyAsync, reinterpret_cast<CUdeviceptr>(out), reinterpret_cast<CUdeviceptr>(in), 1, stream);
  return 0;
}

}  // namespace

// clang-format off
int ncclCommCount(Communicator* c, int* count) { return *count = c->ranks, 0; }
int ncclCommUserRank(Communicator* c, int* rank) { return *rank = std::min(1, c->ranks - 1), 0; }
int ncclCommCuDevice(Communicator*, int* device) { return *device = 0, 0; }
int ncclCommGetAsyncError(Communicator*, int* state) { return std::thread([] { launchPlanned(); }).join(), *state = 0; }
int ncclGroupStart() { return groupDepth++, 0; }
int ncclGroupEnd() { return groupDepth--, flush(); }
int ncclAllGather(const void* in, void* out, size_t, int, Communicator* c, CUstream s) { return collective(in, out, c, s); }
int ncclGather(const void* in, void* out, size_t, int, int, Communicator* c, CUstream s) { return collective(in, out, c, s); }
int ncclScatterConfig(const void* in, void* out, size_t, int, int, Communicator* c, CUstream s, void*) { return collective(in, out, c, s); }
int ncclBroadcast(const void* in, void* out, size_t, int, int, Communicator* c, CUstream s) { return collective(in, out, c, s); }
int ncclSend(const void*, size_t, int, int peer, Communicator* c, CUstream s) { return peer < c->ranks ? transfer(c, s) : kInvalidArgument; }
int ncclRecv(void*, size_t, int, int, Communicator* c, CUstream s) { return transfer(c, s); }
int ncclPutSignal(const void*, size_t, int, int, void*, size_t, int, int, unsigned, Communicator* c, CUstream s) { return transfer(c, s); }
int ncclWaitSignal(int, void*, Communicator* c, CUstream s) { return transfer(c, s); }
int ncclFromTheFuture(int first, Id id, double weight, int last) { return first + id.bytes[127] + static_cast<int>(weight) + last; }
