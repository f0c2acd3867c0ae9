// The identity of streams. Their handles are recycled, but their ids are not.
#pragma once

#include "backends/cuda/contexts.h"
#include "backends/cuda/subscriber/call.h"

namespace memlane {

struct StreamInfo {
  StreamId id = kNoStream;
  ContextInfo context;
};

// May query the driver. Without a context it gives id 0.
StreamInfo streamOf(const Call& call, CUstream handle);

void onStreamCreated(CUcontext context, CUstream handle, unsigned flags);
void onStreamDestroyed(CUstream handle);
void forgetStreamsOf(ContextId context);

}  // namespace memlane
