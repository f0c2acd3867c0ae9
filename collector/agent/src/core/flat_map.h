// Tables for the paths that run at every launch and allocation. Between two hooks the program empties the
// processor's caches, so a lookup has to read one cache line, not a chain of nodes.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace memlane {

constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

inline uint64_t mix(uint64_t hash, uint64_t word) {
  const auto product = static_cast<unsigned __int128>(hash ^ word) * kGoldenRatio;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// Open addressing. The key 0 marks an empty place, and is never found. Any change may move the values.
template <class Value>
class FlatMap {
 public:
  Value* find(uint64_t key) {
    Entry& entry = entries_[placeOf(key)];
    return entry.key ? &entry.value : nullptr;
  }

  Value& put(uint64_t key, Value value) {
    if (count_ > mask_ / 2) grow();
    Entry& entry = entries_[placeOf(key)];
    count_ += entry.key != key;
    entry = {key, value};
    return entry.value;
  }

  bool erase(uint64_t key) {
    size_t hole = placeOf(key);
    if (!entries_[hole].key) return false;
    // An entry that was pushed past the hole moves back into it.
    for (size_t at = (hole + 1) & mask_; entries_[at].key; at = (at + 1) & mask_) {
      if (((at - homeOf(entries_[at].key)) & mask_) >= ((at - hole) & mask_)) {
        entries_[std::exchange(hole, at)] = entries_[at];
      }
    }
    entries_[hole].key = 0;
    --count_;
    return true;
  }

  size_t size() const { return count_; }

  template <class Callback>
  void forEach(Callback callback) {
    for (Entry& entry : entries_) {
      if (entry.key) callback(entry.value);
    }
  }

  void clear() {
    entries_.assign(entries_.size(), {});
    count_ = 0;
  }

  // Safe beside another thread's changes, which can only make it fetch the wrong line.
  void prefetch(uint64_t key) const {
    const size_t home = mix(0, key) & prefetchMask_.load(std::memory_order_relaxed);
    __builtin_prefetch(reinterpret_cast<void*>(prefetchBase_.load(std::memory_order_relaxed) + home * sizeof(Entry)));
  }

 private:
  static constexpr size_t kFirstCapacity = 64;

  struct Entry {
    uint64_t key;
    Value value;
  };

  size_t homeOf(uint64_t key) const { return mix(0, key) & mask_; }

  size_t placeOf(uint64_t key) const {
    size_t at = homeOf(key);
    while (entries_[at].key != key && entries_[at].key) at = (at + 1) & mask_;
    return at;
  }

  [[gnu::cold, gnu::noinline]] void grow() {
    const std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(2 * entries_.size()));
    prefetchMask_ = mask_ = entries_.size() - 1;
    prefetchBase_ = reinterpret_cast<uintptr_t>(entries_.data());
    for (const Entry& entry : old) {
      if (entry.key) entries_[placeOf(entry.key)] = entry;
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(kFirstCapacity);
  size_t mask_ = kFirstCapacity - 1;
  size_t count_ = 0;
  std::atomic<size_t> prefetchMask_{mask_};
  std::atomic<uintptr_t> prefetchBase_{reinterpret_cast<uintptr_t>(entries_.data())};
};

// For what can be worked out again. It starts afresh when full, so that memory stays bounded.
// Programs repeat themselves, so finding a key starts fetching the one that followed it last time.
template <class Value>
class Cache {
 public:
  Value* find(uint64_t key) {
    Linked* found = map_.find(key);
    if (!found) return nullptr;
    if (found != last_) {
      if (last_) last_->nextKey = key;
      last_ = found;
      map_.prefetch(found->nextKey);
    }
    return &found->value;
  }

  [[gnu::cold, gnu::noinline]] Value& put(uint64_t key, Value value) {
    constexpr size_t kMaxEntries = 1 << 16;
    if (map_.size() == kMaxEntries - 1) map_.clear();
    last_ = nullptr;
    return map_.put(key, {value, 0}).value;
  }

 private:
  struct Linked {
    Value value;
    uint64_t nextKey;
  };

  FlatMap<Linked> map_;
  Linked* last_ = nullptr;
};

}  // namespace memlane
