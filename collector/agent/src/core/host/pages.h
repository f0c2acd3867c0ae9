// Page protection over the pinned bytes that the GPU may still use. Nothing here takes a lock or allocates.
//
// userfaultfd would let system calls wait instead of failing. But it cannot trap a read of a page that has to stay
// resident, and most containers forbid it. Protection keys fail system calls as this does, and many hosts lack them.
#pragma once

#include "core/host/range.h"

namespace memlane::host {

// What faults.
enum class Guard : uint8_t { Nothing, Writes, Everything };

constexpr int kMaxWatches = 1024;
constexpr int kNoWatch = -1;

// One thread at a time may call these three.
// `exact` says that the GPU uses every byte. Returns kNoWatch if the pages cannot be protected.
int beginWatch(Range bytes, Guard guard, bool exact);
void endWatch(int watch);
Guard guardOf(int watch);

// Opens every page for good.
void stopWatching();
// The first turns true as that begins, the second once it is done.
bool hasStoppedWatching();
bool isAllOpenForGood();
// As stopWatching, in a forked child, where the other threads are gone.
void stopWatchingAfterFork();

// Rises whenever pages are opened.
uint64_t protectionVersion();
bool sharesPageWithWatch(Range bytes);
bool conflictsWithWatch(Range bytes, bool writes);
// Lowers the watches that an access conflicts with, since it has been seen. Returns those that it may not have raced
// with, and whose bytes are now unwatched for nothing.
Range spendWatches(Range bytes, bool writes);
// The page, with every watch that fills it.
Range extentAround(Address address);

// A hold keeps pages open, whatever is watched there now or later.
using Hold = int;
constexpr Hold kNoHold = -1;
// For a fault handler, so it never waits. Another thread may yet protect the pages once more.
Hold holdAtOnce(Range bytes);
// For a system call, which cannot try again.
Hold holdSurely(Range bytes, bool writes);
void release(Hold hold);

// As holdAtOnce, until the next endLapses.
void lapse(Range bytes);
void endLapses();

}  // namespace memlane::host
