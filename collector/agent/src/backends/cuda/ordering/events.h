// CUDA events and host functions.
#pragma once

#include "backends/cuda/graphs/node_versions.h"
#include "backends/cuda/ordering/ordering.h"

namespace memlane {

// Gives the event an id if it has none.
EventId eventIdOf(CUevent handle);
// What the host learns by waiting for the event.
Scope scopeOf(CUevent handle);
// Null unless the driver says that the node records or waits for an event.
Node readEventNode(CUgraphNode handle);

void onEventRecord(const Call& call, CUevent handle, CUstream stream, bool external);
void onEventWait(const Call& call, CUevent handle, CUstream stream, bool external);
void onContextRecord(CUcontext context, CUevent handle);
void onContextWait(CUcontext context, CUevent handle);
void onEventQuery(const Call& call, CUevent handle);
void onEventShared(ShareDirection direction, CUevent handle, uint64_t key);
void onEventDestroyed(CUevent handle);

void onHostFunction(const Call& call, CUstream stream);

}  // namespace memlane
