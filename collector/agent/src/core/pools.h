#pragma once

#include "core/recorder.h"

namespace memlane {

// These need the Lock.
void restatePools();
// A segment that is also removed when the memory beneath it is released.
void addDependentSegment(const Segment& segment);
void removeDependentSegments(Address address, uint64_t size, StackId stack);
bool overlapsSegment(Address address, uint64_t size);

}  // namespace memlane
