#pragma once

#include <cstddef>
#include <cstdint>

namespace memlane {

// zlib's CRC-32. The agent links no library, since the program may hold another version of it.
uint32_t checksum(const void* bytes, size_t count);

}  // namespace memlane
