// One kernel's footprint, as the log holds it.
#pragma once

#include <cstddef>
#include <vector>

#include "core/types.h"

namespace memlane::footprints {

struct AccessedRun {
  Address address;
  uint64_t size;
  RunMode mode;
  bool sparse;
};

struct KernelFootprint {
  uint32_t step = 0;
  bool complete = true;
  std::vector<AccessedRun> runs;
};

// Joins runs that meet. If more than `most` remain, the nearest become sparse ones, so that a footprint's size in the
// log does not depend on how much its kernel accessed.
void condense(std::vector<AccessedRun>& runs, size_t most);

}  // namespace memlane::footprints
