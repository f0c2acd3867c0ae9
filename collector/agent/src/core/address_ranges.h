#pragma once

#include <algorithm>
#include <atomic>
#include <iterator>
#include <vector>

#include "core/recorder.h"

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

  // False for most addresses that are not in the set. Safe beside another thread's changes.
  bool isNear(Address address, uint64_t size = 1) const {
    return address + size > lowest_.load(std::memory_order_relaxed) && address < end_.load(std::memory_order_relaxed);
  }
  bool contains(Address address) const { return Finder(*this).contains(address); }

  // For many lookups while the set stays as it is. Most words are nowhere near it.
  class Finder {
   public:
    explicit Finder(const AddressSet& set)
        : bounds_(set.bounds_.data()),
          count_(set.bounds_.size()),
          lowest_(set.lowest_.load(std::memory_order_relaxed)),
          span_(set.end_.load(std::memory_order_relaxed) - lowest_) {}

    bool mayContain(Address address) const { return address - lowest_ < span_; }

    bool contains(Address address) const {
      if (!mayContain(address)) return false;
      // std::upper_bound branches at each step, and half of those are mispredicted.
      size_t last = 0;
      for (size_t left = count_; left > 1; left -= left / 2) last += bounds_[last + left / 2] <= address ? left / 2 : 0;
      return last % 2 == 0;
    }

   private:
    const Address* bounds_;
    size_t count_;
    Address lowest_;
    uint64_t span_;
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
    lowest_.store(bounds_.empty() ? 0 : bounds_.front(), std::memory_order_relaxed);
    end_.store(bounds_.empty() ? 0 : bounds_.back(), std::memory_order_relaxed);
  }

 private:
  std::vector<Address> bounds_;
  std::atomic<Address> lowest_{0}, end_{0};
};

}  // namespace memlane
