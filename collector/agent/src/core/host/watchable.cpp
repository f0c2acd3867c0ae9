#include "core/host/watchable.h"

#include <pthread.h>

#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <utility>

#include "core/host/faults.h"
#include "core/host/pages.h"
#include "core/shared_state.h"
#include "core/stacks/modules.h"

namespace memlane::host {
namespace {

std::atomic<bool> mappingsChanged{true};

struct UnusualMappings : std::vector<Range> {};

std::vector<Range> readUnusualMappings() {
  std::FILE* maps = std::fopen("/proc/self/maps", "re");
  if (!maps) return {kAllMemory};
  std::vector<Range> found;
  Range range;
  for (char rights[5];
       std::fscanf(maps, "%" SCNx64 "-%" SCNx64 " %4s%*[^\n]", &range.start, &range.end, rights) == 3;) {
    // On a watch's pages, the protection is the agent's own.
    if (std::strncmp(rights, "rw-", 3) != 0 && !sharesPageWithWatch(range)) found.push_back(range);
  }
  std::fclose(maps);
  return found;
}

Range ownStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes)) return kAllMemory;
  void* lowest = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return Range::of(lowest, size);
}

// It enters the kernel without the C library, which then accesses buffers at any time.
bool usesLiburing() {
  const std::vector<std::string> paths = loadedModulePaths();
  return std::any_of(paths.begin(), paths.end(), [](const std::string& path) { return contains(path, "/liburing"); });
}

}  // namespace

Range watchablePart(Range pinned, Registration registration) {
  if (!handleFaults() || usesLiburing()) stopWatching();
  noteProtectionChange();
  if (registration == Registration::HostAllocated) return pinned;
  // The rest of a registered range's first and last page may hold anything: a mutex, a path, the heap's own records.
  return registration == Registration::HostRegistered && !pinned.overlaps(ownStack()) ? pinned.wholePages() : Range{};
}

bool hasUsualProtection(Range bytes) {
  std::vector<Range>& unusual = processState<UnusualMappings>();
  if (mappingsChanged.exchange(false)) unusual = readUnusualMappings();
  return std::none_of(unusual.begin(), unusual.end(), [&](Range mapping) { return mapping.overlaps(bytes); });
}

void noteProtectionChange() { mappingsChanged = true; }

}  // namespace memlane::host
