// Like NCCL with four ranks: one kernel for a whole group, with stale pointers in it, and then an event.
#include <thread>

#include "scenario.h"

static int groupDepth = 0;
static CUstream pendingStream;
constexpr int kInProgress = 7;

static int flush() {
  static mock::Kernel kernel{"_Z21ncclDevKernel_Generic4Args", {8}};
  if (groupDepth > 0) return 0;
  launch(kernel, pendingStream, C);
  CALL(cuEventRecord, event(9), pendingStream);
  return 0;
}

// clang-format off
extern "C" {
int ncclCommCount(void*, int* count) { return *count = 4, 0; }
int ncclCommUserRank(void*, int* rank) { return *rank = 1, 0; }
int ncclGroupStart() { return groupDepth++, 0; }
int ncclGroupEnd() { return groupDepth--, flush(); }
int ncclAllGather(const void*, void*, size_t, int, void*, CUstream s) { return pendingStream = s, flush(); }
int ncclBroadcast(const void*, void*, size_t, int, int, void*, CUstream s) { return pendingStream = s, flush(); }
// This one acts as on a non-blocking communicator, whose kernel is launched by the time that its state is asked.
int ncclRecv(void*, size_t, int, int, void*, CUstream s) { return pendingStream = s, kInProgress; }
int ncclCommGetAsyncError(void*, int* state) { return std::thread([=] { *state = flush(); }).join(), 0; }
int ncclSend(const void*, size_t, int, int peer, void*, CUstream s) { return pendingStream = s, peer < 4 ? flush() : 4; }
}
