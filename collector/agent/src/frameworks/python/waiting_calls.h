// Python calls that wait while a framework's own threads, which have no Python frames, do their work.
#pragma once

#include <atomic>

#include "frameworks/python/stack.h"

namespace memlane::python {

class WaitingCalls {
 public:
  // Returns what `end` takes.
  uint64_t begin() {
    const uint64_t call = kOneCall + (isRecording() ? position().stack : kNoStack);
    calls_ += call;
    return call;
  }

  void end(uint64_t call) { calls_ -= call; }
  bool any() const { return calls_.load(std::memory_order_relaxed); }

  // kNoStack unless exactly one call is waiting.
  StackId soleStack() const {
    const uint64_t calls = calls_;
    return calls / kOneCall == 1 ? static_cast<StackId>(calls % kOneCall) : kNoStack;
  }

 private:
  static constexpr uint64_t kOneCall = uint64_t{1} << 48;
  // Their number in the top bits, and the sum of their stacks below.
  std::atomic<uint64_t> calls_{0};
};

}  // namespace memlane::python
