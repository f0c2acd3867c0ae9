#include "core/ranges.h"

#include <map>

#include "core/log/clock.h"
#include "core/log/log.h"
#include "core/log/records.generated.h"

namespace memlane {
namespace {

// A program that never ends its ranges must not make the agent grow.
constexpr size_t kMaxOpenRanges = 4096;
constexpr size_t kMaxNameBytes = 1024;

struct OpenRange {
  uint64_t start;
  std::string name;
};

struct Nesting {
  std::vector<OpenRange> ranges;
  size_t depth = 0;
};

struct ThreadRanges {
  std::map<const void*, Nesting> domains;
};

struct ProcessRanges {
  std::map<uint64_t, OpenRange> open;
  uint64_t lastId = 0;
};

OpenRange begin(std::string_view name) { return {monotonicNs(), std::string(name.substr(0, kMaxNameBytes))}; }

// Names are not interned, because many hold a step number.
void write(const OpenRange& range, uint32_t thread) {
  if (isRecording()) records::range(range.start, range.name, thread);
}

}  // namespace

int pushDomainRange(const void* domain, std::string_view name) {
  Nesting& nesting = threadState<ThreadRanges>().domains[domain];
  if (nesting.depth < kMaxOpenRanges) nesting.ranges.push_back(begin(name));
  return static_cast<int>(nesting.depth++);
}

int popDomainRange(const void* domain) {
  Nesting& nesting = threadState<ThreadRanges>().domains[domain];
  if (nesting.depth == 0) return -1;
  if (--nesting.depth < kMaxOpenRanges) {
    if (isRecording()) write(nesting.ranges.back(), threadId());
    nesting.ranges.pop_back();
  }
  return static_cast<int>(nesting.depth);
}

void pushRange(std::string_view name) { pushDomainRange(&kMaxOpenRanges, name); }

void popRange() { popDomainRange(&kMaxOpenRanges); }

uint64_t startRange(std::string_view name) {
  if (!isAttached()) return 0;
  Lock lock;
  ProcessRanges& ranges = processState<ProcessRanges>();
  if (ranges.open.size() == kMaxOpenRanges) ranges.open.erase(ranges.open.begin());
  ranges.open[++ranges.lastId] = begin(name);
  return ranges.lastId;
}

void endRange(uint64_t id) {
  if (!isAttached()) return;
  Lock lock;
  if (auto range = processState<ProcessRanges>().open.extract(id)) write(range.mapped(), 0);
}

}  // namespace memlane
