// Work being described. A thread has one draft at a time, since the access list is reused.
#pragma once

#include <cuda.h>

#include "backends/cuda/work/pointer_tables.h"
#include "core/recorder.h"

namespace memlane {

struct WorkDraft : Work {
  WorkDraft(WorkKind kind, StringId name);
  // The text of `name` has to last as long as the process.
  WorkDraft(WorkKind kind, std::string_view name);

  void add(Address address, uint64_t size, bool dense, Mode mode) {
    if (size) accesses.push_back({address, size, dense, mode, Evidence::Exact});
  }

  // Adds stacks and what the frameworks know, and merges duplicate accesses. Not under the Lock.
  void complete();

  StringId name;
  HostWaits hostWaits = HostWaits::Nothing;
  bool startsEarly = false;
  // For a kernel.
  CUfunction function = nullptr;
  Peers peerContexts;
  // For a copy whose source the host can read now.
  Upload upload;
};

}  // namespace memlane
