// The identity of contexts and streams. Their handles are recycled, but their ids are not.
#pragma once

#include <vector>

#include "cuda/call.h"

namespace memlane {

using ContextId = uint32_t;

struct ContextInfo {
  ContextId id = 0;
  int device = 0;
};

struct StreamInfo {
  StreamId id = kNoStream;
  ContextInfo context;
};

// These two may query the driver. Without a context they give id 0.
ContextInfo contextOf(CUcontext context);
StreamInfo streamOf(const Call& call, CUstream handle);

// Needs the Lock.
std::vector<ContextId> liveContexts();

void onContextCreated(CUcontext context, CUdevice device, bool primary);
// A green context is a share of its device's primary context, and is treated as that.
void onGreenContextCreated(CUgreenCtx green, CUdevice device);
void onGreenContextConverted(CUcontext context, CUgreenCtx green);
inline CUcontext asContext(CUgreenCtx green) { return reinterpret_cast<CUcontext>(green); }
// Returns what the context was, if it was known.
ContextInfo forgetContext(CUcontext context);

void onStreamCreated(CUcontext context, CUstream handle, unsigned flags);
void onStreamDestroyed(CUstream handle);

}  // namespace memlane
