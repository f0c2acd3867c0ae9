#include "backends/cuda/graphs/capture.h"

#include <atomic>
#include <set>

#include "backends/cuda/driver.h"
#include "core/log/log.h"
#include "core/session.h"
#include "core/shared_state.h"

namespace memlane {
namespace {

// The streams on which captures began; the driver knows which others have joined them.
using Origin = std::pair<CUstream, uint32_t>;
struct Origins : std::set<Origin> {};

std::atomic<bool> capturing{false};

Origin originOf(CUstream handle) { return {handle, handle == CU_STREAM_PER_THREAD ? threadId() : 0}; }

}  // namespace

bool anyCapture() { return capturing; }

Capture captureOf(const Call& call, CUstream handle) {
  if (!capturing) return {};
  handle = call.explicitStream(handle);
  if (handle == CU_STREAM_LEGACY) return {};
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  const CUgraphNode* nodes = nullptr;
  const CUgraphEdgeData* edges = nullptr;
  size_t count = 0;
  driver().captureInfo(handle, &status, nullptr, nullptr, &nodes, &edges, &count);
  return {status != CU_STREAM_CAPTURE_STATUS_NONE,
          status == CU_STREAM_CAPTURE_STATUS_ACTIVE && count == 1 ? nodes[0] : nullptr};
}

void onCaptureBegun(const Call& call, CUstream handle) {
  Lock lock;
  restateMemory();
  processState<Origins>().insert(originOf(call.explicitStream(handle)));
  capturing = true;
}

// A failed call may or may not have ended the capture.
void onCaptureEnded(const Call& call, CUstream handle) {
  if (!captureOf(call, handle).active) forgetCapture(call.explicitStream(handle));
}

void forgetCapture(CUstream handle) {
  Lock lock;
  Origins& origins = processState<Origins>();
  origins.erase(originOf(handle));
  capturing = !origins.empty();
}

}  // namespace memlane
