// Reads a small upload, in case it is a table of addresses that a kernel will follow.
#pragma once

#include "core/recorder.h"

namespace memlane {

// Host memory that a copy has just been given.
struct Upload {
  Address source = 0;
  uint64_t size = 0;
};

inline bool mayBeTable(Address destination, uint64_t size) {
  constexpr uint64_t kLargestTable = 64 << 10;
  return size <= kLargestTable && (destination | size) % sizeof(Address) == 0;
}

// If every word is null or a known address, appends those that are not null, remarked as a table's.
void addTableEntries(Upload upload, std::vector<Access>& accesses);

}  // namespace memlane
