// Reads the whole card at the moments that tell its parts apart: contexts, graphs and code have no allocation to
// record.
#pragma once

#include "core/recorder.h"

namespace memlane {

// The name of the module that is asking for this memory, or empty if it takes no room of its own on a card.
// Not under the Lock.
std::string_view libraryOf(const DriverMemory& memory);

// These need the Lock.
void addToCard(int device, std::string_view library, uint64_t size);
void removeFromCard(int device, std::string_view library, uint64_t size);

// Not under the Lock. Growth is read only at a new high, and all readings keep to a budget of time.
void readCard(int device, CardOccasion occasion);

}  // namespace memlane
