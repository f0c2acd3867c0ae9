#pragma once

#include <algorithm>

#include "core/types.h"

namespace memlane::host {

constexpr uint64_t kPageBytes = 4096;

struct Range {
  Address start = 0;
  Address end = 0;

  static Range of(const void* first, uint64_t size) {
    const auto address = reinterpret_cast<Address>(first);
    return {address, address + std::min(size, UINT64_MAX - address)};
  }

  bool empty() const { return start >= end; }
  uint64_t size() const { return end - start; }
  bool operator==(const Range& other) const { return start == other.start && end == other.end; }
  Range within(Range other) const { return {std::max(start, other.start), std::min(end, other.end)}; }
  bool overlaps(Range other) const { return !within(other).empty(); }
  Range hull(Range other) const { return {std::min(start, other.start), std::max(end, other.end)}; }

  // The pages that it reaches into, and those that it fills.
  Range pages() const { return empty() ? Range{} : Range{pageOf(start), pageAfter(end)}; }
  Range wholePages() const { return {pageAfter(start), pageOf(end)}; }

 private:
  static Address pageOf(Address address) { return address & ~(kPageBytes - 1); }
  static Address pageAfter(Address address) { return pageOf(std::max(address, address + kPageBytes - 1)); }
};

// The log's sizes have to fit a double.
constexpr Range kAllMemory{0, uint64_t{1} << 52};

}  // namespace memlane::host
