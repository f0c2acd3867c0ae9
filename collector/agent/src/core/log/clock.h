#pragma once

#include <cstdint>

namespace memlane {

uint64_t monotonicNs();
uint64_t unixNs();

// A cheaper monotonicNs, which may be off by a fraction of a millisecond. Needs the Lock.
uint64_t quickMonotonicNs();

}  // namespace memlane
