// Named spans of time, from the program's annotations.
#pragma once

#include <cstdint>
#include <string_view>

namespace memlane {

// Each thread has one stack of ranges per domain. Both return the range's depth.
int pushDomainRange(const void* domain, std::string_view name);
int popDomainRange(const void* domain);

// A range that may end on another thread.
uint64_t startRange(std::string_view name);
void endRange(uint64_t id);

}  // namespace memlane
