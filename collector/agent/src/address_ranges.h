#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

#include "recorder.h"

namespace memlane {

// In a map from start addresses to disjoint things with a `size`: the one that holds `address`, else the next.
template <class Map>
auto firstEndingAfter(Map& map, Address address) {
  auto next = map.upper_bound(address);
  if (next == map.begin()) return next;
  auto previous = std::prev(next);
  return address - previous->first < previous->second.size ? previous : next;
}

// A set of addresses, kept as the sorted starts and ends of its runs. Lookups far outnumber changes.
class AddressSet {
 public:
  void add(Address start, uint64_t size) { assign(start, size, true); }
  void remove(Address start, uint64_t size) { assign(start, size, false); }

  bool contains(Address address) const {
    if (bounds_.empty() || address < bounds_.front() || address >= bounds_.back()) return false;
    return (std::upper_bound(bounds_.begin(), bounds_.end(), address) - bounds_.begin()) % 2 == 1;
  }

  void assign(Address start, uint64_t size, bool member) {
    Address end = start + size;
    if (start >= end) return;
    auto first = std::lower_bound(bounds_.begin(), bounds_.end(), start);
    auto last = std::upper_bound(first, bounds_.end(), end);
    bool memberBefore = (first - bounds_.begin()) % 2 == 1, memberAfter = (last - bounds_.begin()) % 2 == 1;
    auto gap = bounds_.erase(first, last);
    if (memberAfter != member) gap = bounds_.insert(gap, end);
    if (memberBefore != member) bounds_.insert(gap, start);
  }

 private:
  std::vector<Address> bounds_;
};

}  // namespace memlane
