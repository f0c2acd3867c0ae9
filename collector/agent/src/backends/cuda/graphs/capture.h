// Which streams are being captured into graphs. What such a stream is given does not execute.
#pragma once

#include "backends/cuda/subscriber/call.h"

namespace memlane {

struct Capture {
  bool active = false;
  // The node that the stream's latest call added, where that is clear.
  CUgraphNode lastNode = nullptr;
};

bool anyCapture();
// Queries the driver, but only while some capture is under way.
Capture captureOf(const Call& call, CUstream handle);

void onCaptureBegun(const Call& call, CUstream handle);
void onCaptureEnded(const Call& call, CUstream handle);
void forgetCapture(CUstream handle);

}  // namespace memlane
