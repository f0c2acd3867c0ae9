#include "backends/cuda/confirm/conflict.h"

#include <algorithm>

#include "backends/cuda/driver.h"

namespace memlane::confirm {
namespace {

constexpr uint64_t kMaxComparedBytes = 256 << 20;

// Registered memory may have another address on the GPU. 0 if it is not mapped.
Address onDevice(Address address) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_DEVICE_POINTER;
  CUdeviceptr mapped = 0;
  void* result = &mapped;
  return driver().cuPointerGetAttributes(1, &attribute, &result, address) ? mapped : 0;
}

std::optional<Conflict> ifMapped(Address address, uint64_t size, Mode mode) {
  size = std::min(size, kMaxComparedBytes);
  const Address mapped = onDevice(address);
  if (!size || !mapped || onDevice(address + size - 1) != mapped + size - 1) return std::nullopt;
  return Conflict{mapped, size, mode};
}

// A struct may hold stale pointers, and a change to their bytes would prove nothing.
bool isDoubtful(const Access& access) { return access.evidence == Evidence::StructWord; }

// Without a size, an access is known only to reach as far as it did in the recording.
Address endOf(const Access& access, const Site& site, uint64_t size) {
  return access.address + (access.size == kUnknownSize ? site.offset + size : access.size);
}

}  // namespace

std::optional<Conflict> conflictBetween(const Target& target, const std::vector<Access>& earlier,
                                        const std::vector<Access>& later) {
  for (size_t i = 0; i < earlier.size(); i++) {
    const Access& first = earlier[i];
    if (isDoubtful(first) && i != target.access) continue;
    for (const Access& second : later) {
      if (!mayWrite(first.mode) && !mayWrite(second.mode)) continue;
      const bool areSized = first.size != kUnknownSize && second.size != kUnknownSize;
      if (!areSized && first.address + target.earlier.offset != second.address + target.later.offset) continue;
      const Address start = std::max(first.address, second.address);
      const Address end = std::min(endOf(first, target.earlier, target.size), endOf(second, target.later, target.size));
      if (start < end) return ifMapped(start, end - start, first.mode);
    }
  }
  return std::nullopt;
}

std::optional<Conflict> plannedRead(const Target& target, const std::vector<Access>& earlier) {
  if (target.access >= earlier.size()) return std::nullopt;
  const Access& access = earlier[target.access];
  const Address start = access.address + target.earlier.offset;
  if (!mayRead(access.mode) || start + target.size > endOf(access, target.earlier, target.size)) return std::nullopt;
  return ifMapped(start, target.size, Mode::Read);
}

}  // namespace memlane::confirm
