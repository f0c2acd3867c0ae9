// Makes findings happen: holds the earlier side's stream until the later side has run, and compares the bytes.
#pragma once

#include "backends/cuda/subscriber/call.h"
#include "backends/cuda/work/draft.h"

namespace memlane::confirm {

// Set before the first call is delivered. Without it, nothing else here is called.
inline bool hasPlan = false;

// Does nothing unless MEMLANE_CONFIRM names a plan.
void loadPlan();
// Work is described only after its call, which is too late to delay it. So if this is true before a call, the caller
// runs that call's handler as though it had succeeded, and ends the preview.
bool beginPreview(std::string_view call, CUcontext context);
void endPreview();
// Takes the work that such a handler submits. False at any other time.
bool takePreview(const Call& call, CUstream stream, WorkDraft& work);
void afterCall(CUresult result);

}  // namespace memlane::confirm
