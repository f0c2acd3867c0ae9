// The identity of contexts. Their handles are recycled, but their ids are not.
#pragma once

#include <cuda.h>

#include <atomic>
#include <cstdint>
#include <vector>

#include "core/types.h"

namespace memlane {

struct ContextInfo {
  ContextId id = 0;
  int device = 0;
  // For a green context, the primary one. That owns its memory, and its records and waits cover the green one's.
  ContextId parent = 0;
  // Without it, the null stream is the parent's.
  bool hasDefaultStream = true;

  ContextId owner() const { return parent ? parent : id; }
};

inline std::atomic<bool> hasGreenContexts{false};

// May query the driver. Without a context it gives id 0.
ContextInfo contextOf(CUcontext context);

// Null if the device has no primary context that is known.
CUcontext primaryHandle(int device);

// These two need the Lock.
ContextInfo primaryContext(int device);
std::vector<ContextId> liveContexts();

void onContextCreated(CUcontext context, CUdevice device, bool primary);
void onGreenContextCreated(CUgreenCtx green, CUdevice device, unsigned flags);
void onGreenContextConverted(CUcontext context, CUgreenCtx green);
inline CUcontext asContext(CUgreenCtx green) { return reinterpret_cast<CUcontext>(green); }
// Returns what the context was, if it was known.
ContextInfo forgetContext(CUcontext context);

}  // namespace memlane
