#include "backends/cuda/footprints/runs.h"

#include <algorithm>
#include <tuple>

namespace memlane::footprints {
namespace {

Address endOf(const AccessedRun& run) { return run.address + run.size; }

// `joins` is asked about each run that has the mode of the one before.
template <class Joins>
void join(std::vector<AccessedRun>& runs, Joins joins) {
  size_t kept = 0;
  for (const AccessedRun& run : runs) {
    AccessedRun* last = kept ? &runs[kept - 1] : nullptr;
    if (!last || last->mode != run.mode || !joins(*last, run)) {
      runs[kept++] = run;
      continue;
    }
    last->sparse |= run.sparse || run.address > endOf(*last);
    last->size = std::max(endOf(*last), endOf(run)) - last->address;
  }
  runs.resize(kept);
}

uint64_t gapBetween(const AccessedRun& first, const AccessedRun& second) {
  return second.address - std::min(second.address, endOf(first));
}

}  // namespace

void condense(std::vector<AccessedRun>& runs, size_t most) {
  std::sort(runs.begin(), runs.end(),
            [](const auto& a, const auto& b) { return std::tie(a.mode, a.address) < std::tie(b.mode, b.address); });
  join(runs, [](const auto& a, const auto& b) { return a.sparse == b.sparse && gapBetween(a, b) == 0; });
  if (runs.size() <= most) return;
  std::vector<uint64_t> gaps;
  for (size_t i = 1; i < runs.size(); i++) {
    if (runs[i - 1].mode == runs[i].mode) gaps.push_back(gapBetween(runs[i - 1], runs[i]));
  }
  const auto widestJoined = gaps.begin() + std::min(runs.size() - most, gaps.size()) - 1;
  std::nth_element(gaps.begin(), widestJoined, gaps.end());
  join(runs, [&](const auto& a, const auto& b) { return gapBetween(a, b) <= *widestJoined; });
}

}  // namespace memlane::footprints
