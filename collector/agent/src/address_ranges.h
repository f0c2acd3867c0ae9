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

  bool contains(Address address) const { return Finder(*this).contains(address); }

  // For many lookups while the set stays as it is. Most words are nowhere near it, or near the last one.
  class Finder {
   public:
    explicit Finder(const AddressSet& set)
        : bounds_(set.bounds_),
          lowest_(bounds_.empty() ? 0 : bounds_.front()),
          span_(bounds_.empty() ? 0 : bounds_.back() - lowest_) {}

    bool contains(Address address) {
      if (address - lowest_ >= span_) return false;
      if (address - runStart_ < runSize_) return true;
      auto next = std::upper_bound(bounds_.begin(), bounds_.end(), address);
      if ((next - bounds_.begin()) % 2 == 0) return false;
      runStart_ = next[-1];
      runSize_ = *next - runStart_;
      return true;
    }

   private:
    const std::vector<Address>& bounds_;
    Address lowest_;
    uint64_t span_;
    Address runStart_ = 0;
    uint64_t runSize_ = 0;
  };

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
