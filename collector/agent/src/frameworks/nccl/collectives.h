// NCCL's kernels hide their buffers, so these are taken from its API. The work that NCCL then launches on
// the caller's stream is recorded as the collectives, which keeps NCCL's own waits and records around them.
#pragma once

#include "backends/cuda/subscriber/call.h"

namespace memlane {

struct Collective {
  std::string_view name;
  const void* communicator;
  CUstream stream;
  // A size of 0 where this rank does not use that buffer.
  const void* input;
  uint64_t inputBytes;
  const void* output;
  uint64_t outputBytes;
};

// Spans a call into NCCL. What is still unlaunched when the outermost call or group ends is recorded then.
class NcclCall {
 public:
  NcclCall();
  ~NcclCall();
  void add(const Collective& collective);
  void beginGroup();
  void endGroup();
  // NCCL's `function` said that its work is still in progress.
  void defer(const void* function);
  void fail();

 private:
  bool deferred_ = false;
};

}  // namespace memlane
