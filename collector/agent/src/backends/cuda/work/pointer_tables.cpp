#include "backends/cuda/work/pointer_tables.h"

#include <cstring>

#include "backends/cuda/memory/driver_memory.h"
#include "core/shared_state.h"

namespace memlane {

void addTableEntries(Upload upload, std::vector<Access>& accesses) {
  const size_t own = accesses.size();
  const AddressSet& known = knownAddresses();
  for (Address at = upload.source; at < upload.source + upload.size; at += sizeof(Address)) {
    // Outside the Lock, since the page may fault to a handler of the program's.
    Address word;
    memcpy(&word, reinterpret_cast<const void*>(at), sizeof word);
    if (!word) continue;
    if (!known.isNear(word)) return accesses.resize(own);
    accesses.push_back({word, kUnknownSize, false, Mode::Unknown, Evidence::StructWord, Remark::Table});
  }
  Lock lock;
  const auto isKnown = [&](const Access& entry) { return known.contains(entry.address); };
  if (!std::all_of(accesses.begin() + static_cast<ptrdiff_t>(own), accesses.end(), isKnown)) accesses.resize(own);
}

}  // namespace memlane
