#include "frameworks/torch/kernels/capture.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "core/stacks/native_stack.h"
#include "frameworks/python/stack.h"

namespace memlane::torch {
namespace {

std::atomic<int> capturesUnderWay{0};

// A call that throws is not seen to end, but the thread then moves on from where it was made.
struct CallSite {
  // 0 in a thread that runs no Python.
  uint64_t instruction;
  uintptr_t returnAddress;
};
thread_local std::optional<CallSite> beginningAt;

}  // namespace

bool isCapturing() { return capturesUnderWay > 0; }

bool isBeginningCapture() {
  if (!beginningAt) return false;
  if (beginningAt->instruction) return beginningAt->instruction == python::position().instruction;
  const std::vector<uintptr_t> callers = nativeCallers();
  if (std::find(callers.begin(), callers.end(), beginningAt->returnAddress) == callers.end()) beginningAt.reset();
  return beginningAt.has_value();
}

void onCaptureBeginning(const void* returnAddress) {
  if (isAttached()) beginningAt = {python::position().instruction, reinterpret_cast<uintptr_t>(returnAddress)};
}

void onCaptureBegun() {
  beginningAt.reset();
  ++capturesUnderWay;
}

void onCaptureEnding() {
  if (isCapturing()) --capturesUnderWay;
}

}  // namespace memlane::torch
