// Host accesses on their way from a fault handler or a system call to the log.
#pragma once

#include <cstddef>

#include "core/host/range.h"

namespace memlane::host {

// Addresses within the calls that lead here, innermost first.
struct NativeCalls {
  static constexpr size_t kMaxDepth = 48;
  size_t count = 0;
  uintptr_t addresses[kMaxDepth];
};

// These three take no lock of the agent's and allocate nothing.
// In a signal handler, `interrupted` is the instruction at which the calls begin. Otherwise it is 0.
void findNativeCalls(NativeCalls& calls, uintptr_t interrupted);
// Spends the watches that the access conflicts with. `name` is a system call's, or null.
void queueAccess(Range bytes, bool writes, const char* name, const NativeCalls& calls);
// Accesses to these bytes may go unseen.
void queueGap(Range bytes);

// Has to precede every record that bears on what is in flight. Not under the Lock.
void writeQueuedAccesses();

}  // namespace memlane::host
