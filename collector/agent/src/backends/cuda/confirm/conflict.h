// Finds a planned conflict among this run's addresses.
#pragma once

#include <optional>

#include "backends/cuda/confirm/plan.h"

namespace memlane::confirm {

struct Conflict {
  // As the GPU addresses it.
  Address address;
  uint64_t size;
  Mode earlierMode;
};

inline bool mayRead(Mode mode) { return mode != Mode::Write; }
inline bool mayWrite(Mode mode) { return mode != Mode::Read; }

// These two ask the driver, and give only memory that is mapped.
std::optional<Conflict> conflictBetween(const Target& target, const std::vector<Access>& earlier,
                                        const std::vector<Access>& later);
// For a later side that is not work: the bytes that the earlier side reads.
std::optional<Conflict> plannedRead(const Target& target, const std::vector<Access>& earlier);

}  // namespace memlane::confirm
