// Writes the records that order work, in an order that holds across host threads.
#pragma once

#include <string_view>

#include "backends/cuda/ordering/streams.h"

namespace memlane {

using EventId = uint32_t;
// What a wait is for when that is out of sight.
constexpr EventId kUnseenEvent = 0;

inline Scope scopeOf(const StreamInfo& stream) { return {Scope::Stream, stream.id}; }
inline Scope scopeOf(const ContextInfo& context) { return {Scope::Context, context.id}; }

EventId newEventId();
void writeEventRecord(EventId event, Scope scope, StackId stack);
// A `gate` names a wait whose signal may be queued after it.
void writeEventWait(EventId event, Scope scope, StackId stack, EventId gate = 0);
void writeEventDestroy(EventId event);
void writeHostSync(Scope scope, std::string_view call, StackId stack, uint64_t waitedNs = 0);

// Needs the Lock, and has to precede the record of anything that joins a stream's queue.
void beforeQueueing();

// A blocking call covers what was queued before it began. By its end another thread may have destroyed
// the handle, so the scope is looked up only on entry.
void beginWait(const Call& call, Scope scope);
void finishWait(const Call& call);
// A successful query. Repeats that can tell nothing new are left out.
void onCompletionSeen(const Call& call, Scope scope);

}  // namespace memlane
