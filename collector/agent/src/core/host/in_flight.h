// The pinned bytes that the GPU may still use: from the moment work is queued until the host has synchronised with it.
//
// This only selects what to record, and the analysis judges. So it may hold on for too long, as it does across the
// legacy stream's implicit waits, but never lets go too soon.
#pragma once

#include <vector>

#include "core/recorder.h"

namespace memlane::host {

// Not under the Lock.
void onPinned(const DriverMemory& memory);

// These need the Lock.
// Before an attempt to release the allocation at `address`, and once it has succeeded.
void onUnpinning(Address address);
void onUnpinned(Address address);
// Appends those that lie in pinned memory.
void selectPinned(const std::vector<Access>& accesses, std::vector<Access>& pinned);
void onQueued(StreamId stream, ContextId context, const std::vector<Access>& accesses);
// `follower` is an event that is recorded, or a stream or context that waits.
void onOrdered(Scope follower, Scope leader);
void onEventForgotten(uint32_t event);
void onComplete(Scope scope);
// A stream writes a value there. If that is pinned memory, the host may poll it in place of a wait.
void onValueWritten(Address address);

// Logs what has been seen, and protects again what was left open. Not under the Lock.
void catchUp();

}  // namespace memlane::host
