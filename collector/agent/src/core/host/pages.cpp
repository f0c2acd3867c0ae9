#include "core/host/pages.h"

#include <sched.h>
#include <sys/mman.h>

#include <cerrno>

#include "core/host/libc.h"

namespace memlane::host {
namespace {

constexpr int kMaxHolds = 1024;

struct Slot {
  std::atomic<bool> taken{false};
  std::atomic<Address> start{0}, end{0};
  // For a watch, what it makes fault. For a hold, the most that still may.
  std::atomic<Guard> guard{Guard::Nothing};
  std::atomic<bool> exact{false}, lapsed{false};

  Range bytes() const {
    const Address last = end;
    return {start, last};
  }
};

template <int kSize>
class Table {
 public:
  int add(Range bytes, Guard guard, bool exact = false) {
    for (int index = 0; index < kSize; index++) {
      Slot& slot = slots_[index];
      if (slot.taken.load(std::memory_order_relaxed) || slot.taken.exchange(true)) continue;
      for (int used = used_; used <= index && !used_.compare_exchange_weak(used, index + 1);) continue;
      slot.guard = guard;
      slot.exact = exact;
      slot.start = bytes.start;
      slot.end = bytes.end;
      return index;
    }
    return -1;
  }

  Slot& operator[](int index) { return slots_[index]; }
  Slot* begin() { return slots_; }
  Slot* end() { return slots_ + used_; }

 private:
  std::atomic<int> used_{0};
  Slot slots_[kSize];
};

Table<kMaxWatches> watches;
Table<kMaxHolds> holds;
std::atomic<uint64_t> version{1};
std::atomic<int> changers{0};
std::atomic<bool> stopped{false}, allOpen{false}, anyLapse{false};

// Whoever calls mprotect counts as a changer from before it reads the tables. So once there is none, no stale
// protection is on its way. No signal handler may run meanwhile, since it could wait for just that.
class Changing {
 public:
  Changing() {
    sigset_t all;
    sigfillset(&all);
    next_pthread_sigmask.get()(SIG_BLOCK, &all, &mask_);
    ++changers;
  }
  ~Changing() {
    --changers;
    next_pthread_sigmask.get()(SIG_SETMASK, &mask_, nullptr);
    errno = programErrno_;
  }

 private:
  int programErrno_ = errno;
  sigset_t mask_;
};

void waitForChangers() {
  while (changers > 0) sched_yield();
}

// The guard that is due at the start of `run`, which is cut to where that may change.
Guard dueGuard(Range& run) {
  const auto coversStart = [&](const Slot& slot) {
    const Range pages = slot.bytes().pages();
    if (!pages.overlaps(run)) return false;
    run.end = std::min(run.end, pages.start > run.start ? pages.start : pages.end);
    return pages.start <= run.start;
  };
  Guard guard = Guard::Nothing;
  if (stopped) return guard;
  for (const Slot& watch : watches) {
    if (coversStart(watch)) guard = std::max(guard, watch.guard.load());
  }
  for (const Slot& hold : holds) {
    if (coversStart(hold)) guard = std::min(guard, hold.guard.load());
  }
  return guard;
}

// Gives a watch's pages the protection that is due, and again if the tables changed meanwhile.
bool protect(Range pages) {
  constexpr int kProtections[] = {PROT_READ | PROT_WRITE, PROT_READ, PROT_NONE};
  bool succeeded = true;
  for (uint64_t seen = 0; seen != version;) {
    seen = version;
    for (Range run = pages; !run.empty(); run = {run.end, pages.end}) {
      const int protection = kProtections[static_cast<int>(dueGuard(run))];
      succeeded &= next_mprotect.get()(reinterpret_cast<void*>(run.start), run.size(), protection) == 0;
    }
  }
  return succeeded;
}

void openForGood() {
  const Changing changing;
  if (stopped.exchange(true)) return;
  ++version;
  for (Slot& watch : watches) {
    protect(watch.bytes().pages());
    watch.end = 0;
  }
  ++version;
}

void protectWatchesIn(Range bytes) {
  const Changing changing;
  ++version;
  for (const Slot& watch : watches) {
    if (!protect(watch.bytes().pages().within(bytes.pages()))) openForGood();
  }
}

bool conflicts(const Slot& watch, Range bytes, bool writes) {
  return watch.bytes().overlaps(bytes) && watch.guard >= (writes ? Guard::Writes : Guard::Everything);
}

}  // namespace

int beginWatch(Range bytes, Guard guard, bool exact) {
  const int watch = watches.add(bytes, guard, exact);
  if (watch == kNoWatch) return kNoWatch;
  ++version;
  if (const Changing changing; !stopped && protect(bytes.pages()) && !stopped) return watch;
  endWatch(watch);
  return kNoWatch;
}

void endWatch(int index) {
  Slot& watch = watches[index];
  watch.guard = Guard::Nothing;
  ++version;
  waitForChangers();
  if (const Changing changing; !protect(watch.bytes().pages())) openForGood();
  ++version;
  watch.end = 0;
  // The program may unmap the memory next.
  waitForChangers();
  watch.taken = false;
}

Guard guardOf(int watch) { return watches[watch].guard; }

void stopWatching() {
  if (allOpen) return;
  openForGood();
  waitForChangers();
  allOpen = true;
}

bool hasStoppedWatching() { return stopped; }

bool isAllOpenForGood() { return allOpen; }

void stopWatchingAfterFork() {
  changers = 0;
  stopped = allOpen = false;
  stopWatching();
}

uint64_t protectionVersion() { return version; }

bool sharesPageWithWatch(Range bytes) {
  return std::any_of(watches.begin(), watches.end(),
                     [&](const Slot& watch) { return watch.bytes().pages().overlaps(bytes); });
}

bool conflictsWithWatch(Range bytes, bool writes) {
  return std::any_of(watches.begin(), watches.end(),
                     [&](const Slot& watch) { return conflicts(watch, bytes, writes); });
}

Range spendWatches(Range bytes, bool writes) {
  const Changing changing;
  Range lost;
  for (Slot& watch : watches) {
    if (!conflicts(watch, bytes, writes)) continue;
    // A read of what a kernel was merely handed may be harmless, and a write may follow.
    Guard old = watch.guard;
    const Guard lower = writes || watch.exact ? Guard::Nothing : Guard::Writes;
    if (old <= lower || !watch.guard.compare_exchange_strong(old, lower)) continue;
    ++version;
    const Range spent = watch.bytes();
    if (!watch.exact) lost = lost.empty() ? spent : lost.hull(spent);
    if (!protect(spent.pages())) openForGood();
  }
  return lost;
}

Range extentAround(Address address) {
  const Range page = Range{address, address + 1}.pages();
  Range extent = page;
  for (const Slot& watch : watches) {
    if (const Range bytes = watch.bytes(); bytes.within(page) == page) extent = extent.hull(bytes);
  }
  return extent;
}

Hold holdAtOnce(Range bytes) {
  const Hold hold = holds.add(bytes, Guard::Nothing);
  if (hold == kNoHold) openForGood();
  protectWatchesIn(bytes);
  return hold;
}

Hold holdSurely(Range bytes, bool writes) {
  const Hold hold = holds.add(bytes, writes ? Guard::Nothing : Guard::Writes);
  if (hold == kNoHold) stopWatching();
  // A watch that begins from now on will find the hold.
  if (!sharesPageWithWatch(bytes)) return hold;
  waitForChangers();
  protectWatchesIn(bytes);
  return hold;
}

void release(Hold index) {
  if (index == kNoHold) return;
  Slot& hold = holds[index];
  const Range bytes = hold.bytes();
  hold.end = 0;
  hold.taken = false;
  if (sharesPageWithWatch(bytes)) protectWatchesIn(bytes);
}

void lapse(Range bytes) {
  const Hold hold = holdAtOnce(bytes);
  if (hold == kNoHold) return;
  holds[hold].lapsed = true;
  anyLapse = true;
}

void endLapses() {
  if (!anyLapse.load(std::memory_order_relaxed) || !anyLapse.exchange(false)) return;
  for (Slot& hold : holds) {
    if (hold.lapsed.exchange(false)) release(static_cast<Hold>(&hold - holds.begin()));
  }
}

}  // namespace memlane::host
