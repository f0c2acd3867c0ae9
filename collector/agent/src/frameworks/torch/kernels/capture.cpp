#include "frameworks/torch/kernels/capture.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "core/backend.h"
#include "core/stacks/native_stack.h"
#include "frameworks/python/stack.h"

namespace memlane::torch {
namespace {

std::atomic<bool> hasCaptured{false};

// A call that throws is not seen to end, but the thread then moves on from where it was made.
struct CallSite {
  // 0 in a thread that runs no Python.
  uint64_t instruction;
  uintptr_t returnAddress;
};
thread_local std::optional<CallSite> beginningAt;

}  // namespace

// PyTorch has several ways to end a capture, and a capture can fail. The driver knows of them all.
bool isCapturing() { return hasCaptured && backend::isCapturing(); }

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
  hasCaptured = true;
}

}  // namespace memlane::torch
