#include "core/host/in_flight.h"

#include <map>
#include <tuple>
#include <utility>

#include "core/address_ranges.h"
#include "core/host/access_queue.h"
#include "core/host/faults.h"
#include "core/host/pages.h"
#include "core/host/signals.h"
#include "core/host/watchable.h"
#include "core/log/records.generated.h"

namespace memlane::host {
namespace {

struct Allocation {
  uint64_t size;
  Range watchable;
};

struct Use {
  Range bytes;
  Guard guard;
  StreamId stream;
  uint64_t number;
  int watch;
};

// By stream, the number of the latest use that something follows.
using Clock = std::map<StreamId, uint64_t>;

struct State {
  AddressSet pinned;
  std::map<Address, Allocation> allocations;
  std::vector<Use> uses;
  uint64_t useCount = 0;
  std::map<std::pair<Scope::Kind, uint32_t>, Clock> clocks;
  std::tuple<Address, uint64_t, Mode, StackId, uint64_t> lastDeclared;
  bool saidStopped = false;

  Clock& clockOf(Scope scope) { return clocks[{scope.kind, scope.id}]; }
};

std::atomic<bool> anyInFlight{false};

void writeGap(Range bytes, WatchGap gap) {
  if (isDeep() && !bytes.empty()) records::hostUnwatched(bytes.start, bytes.size(), gap);
}

template <class Predicate>
void endUses(Predicate hasEnded) {
  State& state = processState<State>();
  const auto end = [&](const Use& use) {
    if (!hasEnded(use)) return false;
    if (use.watch != kNoWatch) endWatch(use.watch);
    return true;
  };
  state.uses.erase(std::remove_if(state.uses.begin(), state.uses.end(), end), state.uses.end());
  if (!state.uses.empty()) return;
  state.clocks.clear();
  anyInFlight = false;
}

bool follows(const Clock& clock, const Use& use) {
  const auto known = clock.find(use.stream);
  return known != clock.end() && known->second >= use.number;
}

// A word that merely looks like a pointer may lead into a library's own queues, which its threads poll.
bool isDoubtful(const Access& access) {
  return access.evidence == Evidence::StructWord || access.remark != Remark::None;
}

int watch(const Use& use, Range watchable, bool exact) {
  if (!hasStoppedWatching() && !stillHasSignals()) stopWatching();
  if (hasStoppedWatching()) return writeGap(use.bytes, WatchGap::Process), kNoWatch;
  const Range part = use.bytes.within(watchable);
  const int begun = !part.empty() && hasUsualProtection(part) ? beginWatch(part, use.guard, exact) : kNoWatch;
  if (begun == kNoWatch) return writeGap(use.bytes, WatchGap::Memory), kNoWatch;
  writeGap({use.bytes.start, part.start}, WatchGap::Memory);
  writeGap({part.end, use.bytes.end}, WatchGap::Memory);
  return begun;
}

[[gnu::noinline]] void beginUse(StreamId stream, ContextId context, const Access& access) {
  State& state = processState<State>();
  const auto& [start, allocation] = *firstEndingAfter(state.allocations, access.address);
  const Range whole{start, start + allocation.size};
  const bool isSized = access.size != kUnknownSize;
  const Range bytes = isSized ? Range{access.address, access.address + access.size} : whole;
  if (isDoubtful(access)) return writeGap(bytes, WatchGap::Memory);
  Use use{bytes, access.mode == Mode::Read ? Guard::Writes : Guard::Everything, stream, ++state.useCount, kNoWatch};
  state.clockOf({Scope::Stream, stream})[stream] = state.clockOf({Scope::Context, context})[stream] = use.number;
  anyInFlight = true;

  const auto same = std::find_if(state.uses.begin(), state.uses.end(), [&](const Use& other) {
    return other.bytes == bytes && other.guard == use.guard && other.stream == stream;
  });
  if (same != state.uses.end()) {
    use.watch = same->watch;
    state.uses.erase(same);
  } else if (state.uses.size() == kMaxWatches) {
    const Use oldest = state.uses.front();
    writeGap(oldest.bytes, WatchGap::Lapse);
    endUses([&](const Use& other) { return other.number == oldest.number; });
  }
  if (use.watch != kNoWatch) {
    const bool isWhole = guardOf(use.watch) == use.guard && bytes.within(allocation.watchable) == bytes;
    if (!isWhole || hasStoppedWatching()) endWatch(std::exchange(use.watch, kNoWatch));
  }
  const bool exact = isSized && access.dense && !access.rows;
  if (isDeep() && use.watch == kNoWatch) use.watch = watch(use, allocation.watchable, exact);
  state.uses.push_back(use);
}

}  // namespace

void onPinned(const DriverMemory& memory) {
  const Range bytes{memory.address, memory.address + memory.size};
  const Range watchable = isDeep() ? watchablePart(bytes, memory.registration) : Range{};
  Lock lock;
  State& state = processState<State>();
  state.pinned.add(memory.address, memory.size);
  state.allocations[memory.address] = {memory.size, watchable};
}

void onUnpinning(Address address) {
  State& state = processState<State>();
  const auto allocation = state.allocations.find(address);
  if (allocation == state.allocations.end()) return;
  const Range bytes{address, address + allocation->second.size};
  endUses([&](const Use& use) { return use.bytes.overlaps(bytes); });
}

void onUnpinned(Address address) {
  onUnpinning(address);
  State& state = processState<State>();
  if (const auto allocation = state.allocations.extract(address))
    state.pinned.remove(address, allocation.mapped().size);
}

void selectPinned(const std::vector<Access>& accesses, std::vector<Access>& pinned) {
  for (const Access& access : accesses) {
    if (processState<State>().pinned.contains(access.address)) pinned.push_back(access);
  }
}

[[gnu::hot]] void onQueued(StreamId stream, ContextId context, const std::vector<Access>& accesses) {
  const AddressSet::Finder pinned(processState<State>().pinned);
  for (const Access& access : accesses) {
    if (MEMLANE_RARELY(pinned.contains(access.address))) beginUse(stream, context, access);
  }
}

void onOrdered(Scope follower, Scope leader) {
  if (!isPinnedInFlight()) return;
  State& state = processState<State>();
  Clock& clock = state.clockOf(follower);
  if (follower.kind == Scope::Event) clock.clear();
  for (const auto [stream, number] : state.clockOf(leader)) clock[stream] = std::max(clock[stream], number);
}

void onEventForgotten(uint32_t event) {
  if (isPinnedInFlight()) processState<State>().clocks.erase({Scope::Event, event});
}

void onComplete(Scope scope) {
  if (!isPinnedInFlight()) return;
  const Clock& clock = processState<State>().clockOf(scope);
  endUses([&](const Use& use) { return follows(clock, use); });
}

void onValueWritten(Address address) {
  State& state = processState<State>();
  if (!state.pinned.contains(address)) return;
  for (const Use& use : state.uses) writeGap(use.bytes, WatchGap::Lapse);
  endUses([](const Use&) { return true; });
}

void catchUp() {
  if (!handlesFaults()) return;
  endProgramHandler();
  endLapses();
  writeQueuedAccesses();
  if (!hasStoppedWatching()) return;
  Lock lock;
  if (!std::exchange(processState<State>().saidStopped, true)) writeGap(kAllMemory, WatchGap::Process);
}

}  // namespace memlane::host

namespace memlane {

[[gnu::hot]] bool isPinnedInFlight() { return host::anyInFlight.load(std::memory_order_relaxed); }

bool mayBePinned(Address address, uint64_t size) { return processState<host::State>().pinned.isNear(address, size); }

bool declareHostAccess(const Access& access, StringId operatorName) {
  using namespace host;
  const Range bytes{access.address, access.address + access.size};
  const bool writes = access.mode != Mode::Read;
  State& state = processState<State>();
  {
    Lock lock;
    if (!isRecording() || !state.pinned.contains(access.address)) return false;
    const auto conflicts = [&](const Use& use) {
      return use.bytes.overlaps(bytes) && (writes || use.guard > Guard::Writes);
    };
    if (std::none_of(state.uses.begin(), state.uses.end(), conflicts)) return true;
  }
  catchUp();
  const StackId stack = currentStack();
  Lock lock;
  // Operators call others on the same tensor, and a loop may poll one.
  const std::tuple declared{access.address, access.size, access.mode, stack, state.useCount};
  if (std::exchange(state.lastDeclared, declared) == declared) return true;
  records::hostAccess(access.address, access.size, access.mode, access.dense, /*declared=*/true, operatorName, stack);
  // Otherwise the operator's worker threads would fault, with no Python on their stacks.
  if (access.dense && handlesFaults()) writeGap(spendWatches(bytes, writes), WatchGap::Lapse);
  return true;
}

}  // namespace memlane
