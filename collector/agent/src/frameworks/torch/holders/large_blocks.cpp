#include "frameworks/torch/holders/large_blocks.h"

#include <algorithm>
#include <map>
#include <memory_resource>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "core/log/clock.h"
#include "core/shared_state.h"

namespace memlane::torch {
namespace {

constexpr uint64_t kMs = 1'000'000;
constexpr uint64_t kLeastLevel = 16 << 20;
constexpr size_t kMostBlocks = 512, kMostOfStack = 8;
constexpr unsigned kMostFailures = 4;

// A search is due near the peak, once that has risen by `rise` since the last. In all, searches may take a hundredth of
// the run and `allowanceNs`, so that those on the way up leave time for the one that matters.
struct Occasion {
  double rise;
  uint64_t allowanceNs;
};
constexpr Occasion kSmallRise{1.02, 40 * kMs}, kLargeRise{1.25, 200 * kMs}, kPeakRecurs{1.005, 400 * kMs};
constexpr uint64_t kRunPerSearching = 100;
constexpr double kNearPeak = 0.995;

struct Levels {
  uint64_t live = 0, peak = 0, searched = 0;
  StackId peakStack = kNoStack;
};

struct State {
  std::mutex mutex;
  std::pmr::unsynchronized_pool_resource nodes;
  std::pmr::unordered_map<Address, LargeBlock> blocks{&nodes};
  std::map<int, Levels> devices;
  uint64_t serial = 0;
  const uint64_t startNs = monotonicNs();
  uint64_t spentNs = 0;
  unsigned failures = 0;
  bool pending = false, afterFailure = false;
  int device = 0;

  bool allows(const Levels& levels, Occasion occasion) const {
    return levels.live >= occasion.rise * levels.searched &&
           spentNs < occasion.allowanceNs + (monotonicNs() - startNs) / kRunPerSearching;
  }
};

}  // namespace

bool addLargeBlock(const LargeBlock& block) {
  State& state = processState<State>();
  const std::lock_guard lock(state.mutex);
  (state.blocks[block.address] = block).serial = ++state.serial;
  Levels& levels = state.devices[block.device];
  levels.live += block.size;
  if (levels.live < kNearPeak * levels.peak) return false;
  const bool recurs = block.stack == levels.peakStack && kNearPeak * levels.live <= levels.peak;
  if (levels.live > levels.peak) std::tie(levels.peak, levels.peakStack) = std::pair(levels.live, block.stack);
  if (levels.live < kLeastLevel || !isRecording()) return false;
  if (!state.allows(levels, recurs ? kPeakRecurs : kSmallRise) && !state.allows(levels, kLargeRise)) return false;
  levels.searched = levels.live;
  if (!state.afterFailure) state.device = block.device;
  return !std::exchange(state.pending, true);
}

bool noteFailedRequest(int device) {
  State& state = processState<State>();
  const std::lock_guard lock(state.mutex);
  if (!isRecording() || ++state.failures > kMostFailures) return false;
  state.device = device;
  state.afterFailure = true;
  return !std::exchange(state.pending, true);
}

void removeLargeBlock(Address address) {
  State& state = processState<State>();
  const std::lock_guard lock(state.mutex);
  const auto found = state.blocks.find(address);
  if (found == state.blocks.end()) return;
  state.devices[found->second.device].live -= found->second.size;
  state.blocks.erase(found);
}

void markSaved(Address address, uint64_t node) {
  State& state = processState<State>();
  const std::lock_guard lock(state.mutex);
  if (const auto found = state.blocks.find(address); found != state.blocks.end()) found->second.savedBy = node;
}

void markBarren(Address address) {
  State& state = processState<State>();
  const std::lock_guard lock(state.mutex);
  if (const auto found = state.blocks.find(address); found != state.blocks.end()) found->second.isBarren = true;
}

Search beginSearch() {
  State& state = processState<State>();
  std::unique_lock lock(state.mutex);
  Search search{state.device, std::exchange(state.afterFailure, false), state.devices[state.device].live, {}};
  std::vector<LargeBlock> live;
  for (const auto& [address, block] : state.blocks) {
    // The newest has had no time to be idle, and has seldom reached a variable.
    if (block.device == search.device && (search.afterFailure || block.serial < state.serial)) live.push_back(block);
  }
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

void endSearch(uint64_t spentNs) {
  State& state = processState<State>();
  const std::lock_guard lock(state.mutex);
  state.spentNs += spentNs;
  state.pending = false;
}

}  // namespace memlane::torch
