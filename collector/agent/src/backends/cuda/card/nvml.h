// What `nvidia-smi` shows, from the library that it uses. Not under the Lock.
#pragma once

#include <cstdint>
#include <optional>

namespace memlane {

struct CardUse {
  uint64_t usedBytes;
  // kUnknownSize where the list of processes does not tell which is this one.
  uint64_t processBytes;
  uint32_t otherProcesses;
};

// Nothing without NVML, or for a part of a card.
std::optional<CardUse> readCardUse(int device);

}  // namespace memlane
