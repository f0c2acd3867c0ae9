#include "backends/cuda/card/card.h"

#include <algorithm>
#include <map>
#include <set>

#include "backends/cuda/calling_framework.h"
#include "backends/cuda/card/nvml.h"
#include "core/log/clock.h"
#include "core/log/records.generated.h"

namespace memlane {
namespace {

constexpr uint64_t kMs = 1'000'000;
// Readings may take a five-hundredth of the run, and an allowance that is larger for those that matter more.
constexpr uint64_t kRunPerReading = 500, kSmallAllowanceNs = 100 * kMs, kLargeAllowanceNs = 250 * kMs;
constexpr double kSmallRise = 1.01, kLargeRise = 1.1;
// A longer reading has waited for the driver, as the program's next call would have.
constexpr uint64_t kLongestReadingNs = 10 * kMs;

struct Card {
  std::map<std::string_view, uint64_t> byLibrary;
  uint64_t live = 0, liveAtLastGrowth = 0;
};

struct Cards {
  std::map<int, Card> byDevice;
  std::set<std::string> libraries;
  const uint64_t startNs = monotonicNs();
  uint64_t spentNs = 0;

  bool allows(uint64_t allowanceNs) const { return spentNs < allowanceNs + (monotonicNs() - startNs) / kRunPerReading; }
};

struct Library {
  StringId name;
  uint64_t bytes;
};

// With its package, since an extension's own name may be as plain as `runtime`.
std::string shortName(const std::string& path) {
  constexpr std::string_view kPackages = "-packages/";
  const std::string file = path.empty() ? "unknown" : path.substr(path.rfind('/') + 1);
  const size_t installed = path.rfind(kPackages);
  if (installed == path.npos) return file;
  const std::string inside = path.substr(installed + kPackages.size());
  return inside.substr(0, inside.find('/') + 1) + file;
}

bool isDue(int device, CardOccasion occasion) {
  Lock lock;
  Cards& cards = processState<Cards>();
  if (occasion != CardOccasion::Growth) return cards.allows(kLargeAllowanceNs);
  Card& card = cards.byDevice[device];
  const auto hasRisen = [&](double rise) { return card.live > rise * card.liveAtLastGrowth; };
  const bool due = (hasRisen(kSmallRise) && cards.allows(kSmallAllowanceNs)) ||
                   (hasRisen(kLargeRise) && cards.allows(kLargeAllowanceNs));
  if (due) card.liveAtLastGrowth = card.live;
  return due;
}

}  // namespace

std::string_view libraryOf(const DriverMemory& memory) {
  if (memory.device == kHost) return {};
  // Such allocations are too many to unwind a stack for each.
  if (memory.registration == Registration::StreamOrdered) return "stream-ordered";
  if (memory.registration != Registration::Device && memory.registration != Registration::Virtual) return {};
  const std::string name = shortName(callingModule());
  Lock lock;
  return *processState<Cards>().libraries.insert(name).first;
}

void addToCard(int device, std::string_view library, uint64_t size) {
  if (library.empty()) return;
  Card& card = processState<Cards>().byDevice[device];
  card.byLibrary[library] += size;
  card.live += size;
}

void removeFromCard(int device, std::string_view library, uint64_t size) { addToCard(device, library, -size); }

void readCard(int device, CardOccasion occasion) {
  // Whether or not recording is paused, since a context is made only once.
  if (device == kHost || !isAttached() || !isDue(device, occasion)) return;
  const uint64_t start = monotonicNs();
  const std::optional<CardUse> use = readCardUse(device);
  Lock lock;
  Cards& cards = processState<Cards>();
  cards.spentNs += std::min(monotonicNs() - start, kLongestReadingNs);
  if (!use) return;
  std::vector<Library> libraries;
  for (const auto& [name, bytes] : cards.byDevice[device].byLibrary) {
    if (bytes) libraries.push_back({internString(name), bytes});
  }
  records::card(device, occasion, use->usedBytes, use->processBytes, use->otherProcesses, libraries);
}

}  // namespace memlane
