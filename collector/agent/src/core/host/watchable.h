// Which pinned memory can be protected without changing the program.
#pragma once

#include "core/host/range.h"

namespace memlane::host {

// For memory that the calling thread has just pinned. May stop all watching. Not under the Lock.
Range watchablePart(Range pinned, Registration registration);
// Whether it is mapped for reading and writing, and nothing else. Needs the Lock.
bool hasUsualProtection(Range bytes);
// The program is about to change some memory's protection. Takes no lock.
void noteProtectionChange();

}  // namespace memlane::host
