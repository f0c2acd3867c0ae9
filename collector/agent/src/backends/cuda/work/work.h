// The way from a driver call to a work record or a graph node.
#pragma once

#include "backends/cuda/ordering/streams.h"
#include "backends/cuda/work/draft.h"

namespace memlane {

// False when work can be ignored, because recording is paused and nothing is being captured.
bool wantsWork();
// After the driver has accepted the work.
void submitWork(const Call& call, CUstream stream, WorkDraft work);
// The same, for work that is known not to be a collective's own.
void queueWork(const Call& call, CUstream stream, WorkDraft& work);

}  // namespace memlane
