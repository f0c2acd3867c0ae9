#include "frameworks/nccl/collectives.h"

#include <algorithm>

#include "backends/cuda/driver.h"
#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/graphs/node_versions.h"
#include "backends/cuda/work/collectives.h"
#include "backends/cuda/work/work.h"
#include "core/shared_state.h"
#include "core/stacks/modules.h"
#include "frameworks/nccl/non_blocking.h"

namespace memlane {
namespace {

struct Pending : Collective {
  StackId stack;
};

struct ThreadCollectives : std::vector<Pending> {};

thread_local int callDepth = 0;
thread_local int groupDepth = 0;

// One piece of work stands for all that is pending on the first one's communicator, as NCCL's one kernel does.
void launch(const Call& call, Pending first) {
  ThreadCollectives& pending = threadState<ThreadCollectives>();
  WorkDraft work(WorkKind::Collective, first.name);
  work.stack = first.stack;
  auto rest = std::stable_partition(pending.begin(), pending.end(),
                                    [&](const Pending& other) { return other.communicator != first.communicator; });
  for (auto next = rest; next != pending.end(); ++next) {
    work.add(addressOf(next->input), next->inputBytes, true, Mode::Read);
    work.add(addressOf(next->output), next->outputBytes, true, Mode::Write);
  }
  pending.erase(rest, pending.end());
  queueWork(call, first.stream, work);
}

}  // namespace

NcclCall::NcclCall() { callDepth++; }

// Nothing was launched for one rank working in place, or is yet for a non-blocking communicator.
NcclCall::~NcclCall() {
  if (--callDepth > 0 || groupDepth > 0 || !isAttached()) return;
  ThreadCollectives& pending = threadState<ThreadCollectives>();
  while (!pending.empty()) {
    Call call{pending.front().name, nullptr, CUDA_SUCCESS, false, false, nullptr};
    driver().cuCtxGetCurrent(&call.context);
    if (captureOf(call, pending.front().stream).active) {
      if (deferred_) {
        noteBlindSpot(BlindSpot::UnreadCall, "The buffers of a non-blocking NCCL call in a graph were not checked.");
      }
      break;
    }
    launch(call, pending.front());
  }
  pending.clear();
}

void NcclCall::add(const Collective& collective) {
  // NCCL implements some calls by others.
  if (callDepth == 1 && wantsWork()) threadState<ThreadCollectives>().push_back({collective, currentStack()});
}

void NcclCall::beginGroup() { groupDepth++; }

void NcclCall::endGroup() { groupDepth = std::max(0, groupDepth - 1); }

void NcclCall::defer(const void* function) {
  deferred_ = true;
  if (isAttached()) onCallDeferred(function);
}

void NcclCall::fail() { threadState<ThreadCollectives>().clear(); }

bool frameworks::isInsideCollective() { return callDepth > 0; }

void frameworks::replaceWithCollectives(const Call& call, CUstream stream, WorkKind kind) {
  ThreadCollectives& pending = threadState<ThreadCollectives>();
  auto first = std::find_if(pending.begin(), pending.end(), [&](const Pending& collective) {
    return (collective.stream ? collective.stream : CU_STREAM_LEGACY) == call.explicitStream(stream);
  });
  if (first != pending.end() && (kind == WorkKind::Kernel || kind == WorkKind::Copy)) return launch(call, *first);
  if (CUgraphNode node = captureOf(call, stream).lastNode) setNode(node, nullptr);
}

bool frameworks::isCollectiveKernel(std::string_view name) {
  std::string_view function = name.substr(0, name.find_first_of("(<"));
  return function.substr(0, 4) == "nccl" && contains(function, "Kernel");
}

void frameworks::noteIfCollectiveIsUnseen() {
  if (isInsideCollective() || launchesDeferredCalls()) return;
  noteBlindSpot(BlindSpot::UnreadCall,
                "NCCL is linked statically or called through dlsym, so its buffers were not checked.");
}

}  // namespace memlane
