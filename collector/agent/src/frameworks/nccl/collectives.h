// NCCL's kernels hide their buffers, so these are taken from its API. The work that NCCL then launches on
// the caller's stream is recorded as the collectives, which keeps NCCL's own waits and records around them.
#pragma once

#include "backends/cuda/subscriber/call.h"
#include "frameworks/nccl/library.h"

namespace memlane::nccl {

// Empty where this rank does not use a buffer.
struct Span {
  Address address = 0;
  uint64_t size = 0;

  Address end() const { return address + size; }
};

struct Buffers {
  Span read;
  Span written[2];
};

// Spans a call into NCCL, until `finish`.
class NcclCall {
 public:
  // The text of `name` has to last as long as the process.
  NcclCall(std::string_view name, const Library& library);
  // With NCCL's result. What is still unlaunched when the outermost call or group is over is recorded then.
  void finish(int result);

  int rankIn(Communicator communicator) const { return ask(library_.userRank, communicator); }
  int ranksIn(Communicator communicator) const { return ask(library_.count, communicator); }

  void addCollective(Communicator communicator, CUstream stream, const Buffers& buffers);
  // Between two ranks.
  void addTransfer(Communicator communicator, CUstream stream, const Buffers& buffers);
  void beginGroup();
  void endGroup();
  // The thread's calls so far launch nothing.
  void discard();

  const std::string_view name;

 private:
  static int ask(Library::Query query, Communicator communicator);
  void add(Communicator communicator, CUstream stream, const Buffers& buffers, bool isImmediate);

  const Library& library_;
  bool isImmediate_ = false;
};

}  // namespace memlane::nccl
