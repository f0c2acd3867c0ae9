// The way from a driver call to a work record or a graph node.
#pragma once

#include "backends/cuda/ordering/streams.h"
#include "core/log/record.h"

namespace memlane {

enum class HostWaits : uint8_t { Nothing, EarlierWork, Completion };

// Work being described. A thread has one at a time, since the access list is reused.
struct WorkDraft : Work {
  WorkDraft(WorkKind kind, StringId name);
  // The text of `name` has to last as long as the process.
  WorkDraft(WorkKind kind, std::string_view name);
  // A lasting copy of completed work, with an access list of its own.
  WorkDraft(const WorkDraft& work, std::vector<Access>& accesses)
      : Work{work.kind, nullptr, nullptr, {}, accesses, work.stack, work.operatorName, work.forwardStack},
        name(work.name) {}

  void add(Address address, uint64_t size, bool dense, Mode mode) {
    if (size) accesses.push_back({address, size, dense, mode, Evidence::Exact, 0});
  }

  // Adds stacks and what the frameworks know, and merges duplicate accesses. Not under the Lock.
  void complete();
  void encode(Record& record) const;

  StringId name;
  HostWaits hostWaits = HostWaits::Nothing;
  ContextId peerContexts[2] = {};
};

// False when work can be ignored, because recording is paused and nothing is being captured.
bool wantsWork();
// After the driver has accepted the work.
void submitWork(const Call& call, CUstream stream, WorkDraft work);
// The same, for work that is known not to be NCCL's own.
void queueWork(const Call& call, CUstream stream, WorkDraft& work);

}  // namespace memlane
