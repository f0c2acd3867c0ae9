// The mock of NCCL. This process is rank 1, if there is one.
#pragma once

#include <cuda.h>

// A non-blocking communicator launches from a thread of NCCL's own, before the call returns or after.
enum class Launch { InCall, FromThreadAtOnce, FromThreadLater };

struct Communicator {
  int ranks = 4;
  Launch launch = Launch::InCall;
  // It waits for its peers' flags and launches no kernel, as with copy engines.
  bool usesFlags = false;
};

struct Id {
  char bytes[128];
};

extern "C" {
int ncclCommCount(Communicator*, int*);
int ncclCommUserRank(Communicator*, int*);
int ncclCommCuDevice(Communicator*, int*);
int ncclCommGetAsyncError(Communicator*, int*);
int ncclGroupStart();
int ncclGroupEnd();
int ncclAllGather(const void*, void*, size_t, int, Communicator*, CUstream);
int ncclGather(const void*, void*, size_t, int, int, Communicator*, CUstream);
int ncclScatterConfig(const void*, void*, size_t, int, int, Communicator*, CUstream, void*);
int ncclBroadcast(const void*, void*, size_t, int, int, Communicator*, CUstream);
int ncclSend(const void*, size_t, int, int, Communicator*, CUstream);
int ncclRecv(void*, size_t, int, int, Communicator*, CUstream);
int ncclPutSignal(const void*, size_t, int, int, void*, size_t, int, int, unsigned, Communicator*, CUstream);
int ncclWaitSignal(int, void*, Communicator*, CUstream);
int ncclFromTheFuture(int, Id, double, int);
// It lacks this one.
[[gnu::weak]] int ncclAlltoAll();
}
