// The memory in which watched kernels mark what they access, shared by the device code and the agent.
// Its size is fixed: all launches of a context mark one table, each under a tag of its own.
#pragma once

#include <stdint.h>

namespace memlane::footprints {

// Atomics take this type.
using Word = unsigned long long;

// The numbers travel in a run's low byte, where 0 means that no run has arrived yet.
enum Mark : uint32_t { kRead = 1, kWrite = 2, kAtomic = 3, kLost = 4, kHarvested = 5, kSparse = 8 };

// A launch has 2^n tags from its first, which is never 0. A patch is handed the table's address + n * kTags + that
// first tag, and takes the one that the low bits of its grid's number select. The driver gives all the kernels in a
// stretch of a graph the data that was set last, so only that number tells them apart.
constexpr uint32_t kTags = 1u << 16;
constexpr uint32_t kTableAlignment = 16 * kTags;

// A fine page has a bit for each byte. When they are used up, a coarse page keeps the bounds alone.
constexpr uint32_t kFineShift = 16, kFinePages = 8192, kFineWords = (1u << kFineShift) / 32;
constexpr uint32_t kCoarseShift = 21, kCoarsePages = 32768;
// A fine page that is accessed in more pieces is told by its bounds.
constexpr uint32_t kMostRunsInPage = 64;

// A key is tag, page and mark, from the top; 0 is a free entry.
constexpr uint32_t kKeyTagShift = 48, kKeyPageShift = 2;

struct Table {
  Word fineKeys[kFinePages];
  Word coarseKeys[kCoarsePages];
  // Bytes from the first access to the page's end, and from its start to the end of the last. Both start at 0.
  uint32_t coarseTails[kCoarsePages], coarseHeads[kCoarsePages];
  // By tag: whether an access found no room, and how many blocks of its harvest are done.
  uint32_t lost[kTags], blocksDone[kTags];
  Word runsSent;
  uint32_t bits[kFinePages][kFineWords];
};

// `facts` is size, tag and mark, from the top, and is written last.
constexpr uint32_t kRunTagShift = 8, kRunSizeShift = 24;
struct Run {
  Word address, facts;
};

// In host memory. A harvest waits for room in it, so nothing is dropped.
constexpr uint32_t kRingRuns = 1u << 18;
struct Ring {
  Run runs[kRingRuns];
  Word runsTaken;
};

constexpr uint32_t kHarvestBlocks = 128, kHarvestThreads = 256;

}  // namespace memlane::footprints
