// Makes findings happen: holds the earlier side's stream until the later side has run, and compares the bytes.
#pragma once

#include "backends/cuda/subscriber/subscriber.h"
#include "backends/cuda/work/draft.h"

namespace memlane::confirm {

// Set before the first call is delivered. Without it, nothing else here is called.
inline bool hasPlan = false;

// Does nothing unless MEMLANE_CONFIRM names a plan.
void loadPlan();
void beforeCall(const Hook& hook, const Delivery& delivery);
void afterCall(const Delivery& delivery);
// Work is described only after its call, which is too late to delay it. So beforeCall runs the call's handler ahead
// of time, and this takes the work that it submits. False at any other time.
bool takePreview(const Call& call, CUstream stream, WorkDraft& work);

}  // namespace memlane::confirm
