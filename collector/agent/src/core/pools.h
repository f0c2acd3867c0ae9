#pragma once

#include "core/recorder.h"

namespace memlane {

// A graph outlives a pause, and its nodes point into whatever is live when they are made. So memory
// is logged not only while recording but also during a capture.
bool isLoggingMemory();

// These need the Lock.
void restatePools();
// A segment that is also removed when the memory beneath it is released.
void addDependentSegment(const Segment& segment);
void removeDependentSegments(Address address, uint64_t size, StackId stack);
bool overlapsSegment(Address address, uint64_t size);

}  // namespace memlane
