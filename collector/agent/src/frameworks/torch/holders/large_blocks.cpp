#include "frameworks/torch/holders/large_blocks.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "core/flat_map.h"
#include "core/log/clock.h"
#include "core/shared_state.h"

namespace memlane::torch {
namespace {

constexpr uint64_t kMs = 1'000'000;
constexpr uint64_t kLeastLevel = 16 << 20;
constexpr size_t kMostBlocks = 512, kMostOfStack = 8;
constexpr unsigned kMostFailures = 4;

// A search is due near the peak, once that has risen by `rise` since the last. Searching the frames takes about a
// millisecond, and the whole heap a hundred times that. Each may take a hundredth of the run and an allowance, so that
// searches on the way up leave time for the one that matters.
struct Occasion {
  double rise;
  uint64_t framesNs, heapNs;
};
constexpr Occasion kSmallRise{1.02, 50 * kMs, 50 * kMs}, kLargeRise{1.25, 150 * kMs, 300 * kMs},
    kPeakRecurs{1.005, 300 * kMs, 700 * kMs};
constexpr unsigned kHeapSearchesOfKind = 2;
constexpr uint64_t kRunPerSearching = 100;
constexpr double kNearPeak = 0.995;

struct Levels {
  uint64_t live = 0, peak = 0, searched = 0;
  StackId peakStack = kNoStack;
  // The last search had no time for the heap.
  bool owesHeap = false;
};

struct State {
  std::mutex mutex;
  FlatMap<LargeBlock> blocks;
  std::map<int, Levels> devices;
  uint64_t serial = 0;
  const uint64_t startNs = monotonicNs();
  uint64_t framesNs = 0, heapNs = 0;
  std::map<std::pair<StackId, uint64_t>, unsigned> heapSearches;
  unsigned failures = 0;
  bool pending = false, afterFailure = false, maySearchHeap = false;
  int device = 0;

  bool isWithin(uint64_t spentNs, uint64_t allowanceNs) const {
    return spentNs < allowanceNs + (monotonicNs() - startNs) / kRunPerSearching;
  }
};

}  // namespace

bool addLargeBlock(const LargeBlock& block) {
  State& state = processState<State>();
  const std::lock_guard lock(state.mutex);
  state.blocks.put(block.address, block).serial = ++state.serial;
  Levels& levels = state.devices[block.device];
  levels.live += block.size;
  if (levels.live < kNearPeak * levels.peak) return false;
  const bool recurs = block.stack == levels.peakStack && kNearPeak * levels.live <= levels.peak;
  if (levels.live > levels.peak) std::tie(levels.peak, levels.peakStack) = std::pair(levels.live, block.stack);
  if (levels.live < kLeastLevel || !isRecording()) return false;
  const Occasion& occasion = recurs                                             ? kPeakRecurs
                             : levels.live >= kLargeRise.rise * levels.searched ? kLargeRise
                                                                                : kSmallRise;
  const bool hasRisen = levels.live >= occasion.rise * levels.searched;
  if (!hasRisen && !(recurs && levels.owesHeap)) return false;
  const bool maySearchHeap = state.isWithin(state.heapNs, occasion.heapNs);
  if (!state.isWithin(state.framesNs, occasion.framesNs) || !(hasRisen || maySearchHeap)) return false;
  state.maySearchHeap |= maySearchHeap;
  levels.searched = levels.live;
  if (!state.afterFailure) state.device = block.device;
  return !std::exchange(state.pending, true);
}

bool noteFailedRequest(int device) {
  State& state = processState<State>();
  const std::lock_guard lock(state.mutex);
  if (!isRecording() || ++state.failures > kMostFailures) return false;
  state.device = device;
  state.afterFailure = state.maySearchHeap = true;
  return !std::exchange(state.pending, true);
}

void removeLargeBlock(Address address) {
  State& state = processState<State>();
  const std::lock_guard lock(state.mutex);
  const LargeBlock* block = state.blocks.find(address);
  if (!block) return;
  state.devices[block->device].live -= block->size;
  state.blocks.erase(address);
}

void markSaved(Address address, uint64_t node) {
  State& state = processState<State>();
  const std::lock_guard lock(state.mutex);
  if (LargeBlock* block = state.blocks.find(address)) block->savedBy = node;
}

Search beginSearch() {
  State& state = processState<State>();
  std::unique_lock lock(state.mutex);
  Search search{state.device,
                std::exchange(state.afterFailure, false),
                std::exchange(state.maySearchHeap, false),
                state.devices[state.device].live,
                {}};
  std::vector<LargeBlock> live;
  state.blocks.forEach([&](LargeBlock& block) {
    const auto searches = state.heapSearches.find({block.stack, block.size});
    block.isKnown = searches != state.heapSearches.end() && searches->second >= kHeapSearchesOfKind;
    // The newest has had no time to be idle, and has seldom reached a variable.
    if (block.device == search.device && (search.afterFailure || block.serial < state.serial)) live.push_back(block);
  });
  lock.unlock();

  std::sort(live.begin(), live.end(), [](const LargeBlock& a, const LargeBlock& b) {
    return a.size != b.size ? a.size > b.size : a.serial < b.serial;
  });
  std::map<StackId, size_t> counts;
  for (const LargeBlock& block : live) {
    if (search.blocks.size() < kMostBlocks && ++counts[block.stack] <= kMostOfStack) search.blocks.push_back(block);
  }
  return search;
}

void endSearch(const Search& search, const Outcome& outcome) {
  State& state = processState<State>();
  const std::lock_guard lock(state.mutex);
  state.framesNs += outcome.framesNs;
  state.heapNs += outcome.heapNs;
  state.devices[search.device].owesHeap = !outcome.searchedHeap && !outcome.beyondFrames.empty();
  std::set<std::pair<StackId, uint64_t>> kinds;
  for (const LargeBlock& block : outcome.beyondFrames) {
    if (outcome.searchedHeap && kinds.insert({block.stack, block.size}).second)
      ++state.heapSearches[{block.stack, block.size}];
  }
  state.pending = false;
}

}  // namespace memlane::torch
