// Holds a stream with a kernel of the agent's own. None of this may be called under the Lock.
#pragma once

#include <cuda.h>

#include <chrono>
#include <optional>

#include "backends/cuda/confirm/mailbox.h"

namespace memlane::confirm {

// Loading code waits for the device, so this is called before anything is held. The context has to be current.
void prepareDelays(CUcontext context);
// Likewise for a kernel of the program that is about to be held. `function` may be a CUkernel.
void loadKernel(CUfunction function);
void forgetDelays(CUcontext context);

class Delay {
 public:
  // Nothing, if the context cannot run the kernels or has used up its mailboxes.
  static std::optional<Delay> begin(CUcontext context, CUstream stream, std::chrono::nanoseconds limit);
  // Queues the last measurement, behind the work that is held.
  bool end() const;

  void measure(uint64_t address, uint64_t size) const;
  void ask(Request request) const;
  bool hasReached(Stage stage) const;
  // False if that takes longer than the limit.
  bool waitFor(Stage stage) const;
  // Whether the other stream finishes what it has been given while this one is still held.
  bool isOvertakenBy(CUstream other) const;
  const Mailbox& result() const { return *mailbox_; }

 private:
  Mailbox* mailbox_;
  CUdeviceptr onDevice_;
  CUfunction measurer_;
  CUstream stream_;
  std::chrono::nanoseconds limit_;
};

}  // namespace memlane::confirm
