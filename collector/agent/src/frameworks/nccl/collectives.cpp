#include "frameworks/nccl/collectives.h"

#include <algorithm>
#include <functional>

#include "backends/cuda/driver.h"
#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/graphs/node_versions.h"
#include "backends/cuda/work/collectives.h"
#include "backends/cuda/work/work.h"
#include "core/log/log.h"
#include "core/shared_state.h"
#include "core/stacks/modules.h"

namespace memlane {
namespace nccl {
namespace {

constexpr int kSuccess = 0, kInProgress = 7;

struct Collective {
  std::string_view name;
  Communicator communicator;
  int device;
  CUstream stream;
  Buffers buffers;
  StackId stack;
  StringId operatorName;
  StackId forwardStack;
  // The caller, or 0 once it has left the launch to NCCL.
  uint32_t thread;
  // With one rank, NCCL launches within the call, even in a group.
  bool isImmediate;
};
using Collectives = std::vector<Collective>;

// For all threads, since NCCL's own may launch before the call has returned.
struct Unlaunched : Collectives {};

std::atomic<bool> anyCalled{false};
thread_local int callDepth = 0;
thread_local int groupDepth = 0;
thread_local bool isInImmediateCall = false;
thread_local bool hasLaunched = false;

template <class Predicate>
Collectives take(Predicate isWanted) {
  Lock lock;
  Collectives& all = processState<Unlaunched>();
  const auto first = std::stable_partition(all.begin(), all.end(), std::not_fn(isWanted));
  Collectives taken(first, all.end());
  all.erase(first, all.end());
  return taken;
}

// One piece of work stands for them all, as NCCL's one kernel does.
void launch(const Call& call, CUstream stream, const Collectives& collectives) {
  const Collective& first = collectives.front();
  WorkDraft work(WorkKind::Collective, first.name);
  work.stack = first.stack;
  work.operatorName = first.operatorName;
  work.forwardStack = first.forwardStack;
  for (const Collective& each : collectives) {
    work.add(each.buffers.read.address, each.buffers.read.size, true, Mode::Read);
    for (auto [address, size] : each.buffers.written) work.add(address, size, true, Mode::Write);
  }
  queueWork(call, stream, work);
}

// NCCL launches nothing for one rank that works in place.
void recordUnlaunched(const Collectives& collectives) {
  for (const Collective& each : collectives) {
    Call call{each.name, nullptr, CUDA_SUCCESS, false, false, nullptr};
    driver().cuCtxGetCurrent(&call.context);
    if (!captureOf(call, each.stream).active) launch(call, each.stream, {each});
  }
}

// NCCL joins a group's streams, and launches all of a communicator's calls on one of them.
Collectives takeThoseLaunchedOn(const Call& call, CUstream stream) {
  const int device = streamOf(call, stream).context.device;
  const auto mayBeLaunched = [](const Collective& each) {
    if (callDepth == 0) return !each.isImmediate;
    return each.thread == threadId() && each.isImmediate == isInImmediateCall;
  };
  Lock lock;
  const Collectives& all = processState<Unlaunched>();
  const auto first = std::find_if(all.begin(), all.end(), [&](const Collective& each) {
    const bool isSame = (each.stream ? each.stream : CU_STREAM_LEGACY) == call.explicitStream(stream);
    return isSame && each.device == device && mayBeLaunched(each);
  });
  if (first == all.end()) return {};
  const Communicator communicator = first->communicator;
  return take([&](const Collective& each) { return each.communicator == communicator && mayBeLaunched(each); });
}

}  // namespace

NcclCall::NcclCall(std::string_view name, const Library& library) : name(name), library_(library) { callDepth++; }

void NcclCall::finish(int result) {
  if (--callDepth > 0 || !isAttached()) return;
  isInImmediateCall = false;
  if (result != kSuccess && result != kInProgress) return discard();
  if (groupDepth > 0 && !isImmediate_) return;
  const auto isOwn = [](const Collective& each) { return each.thread == threadId(); };
  recordUnlaunched(take([&](const Collective& each) {
    return isOwn(each) && (each.isImmediate || (groupDepth == 0 && result == kSuccess));
  }));
  if (groupDepth > 0) return;
  Lock lock;
  for (Collective& each : processState<Unlaunched>()) {
    if (isOwn(each)) each.thread = 0;
  }
}

int NcclCall::ask(Library::Query query, Communicator communicator) {
  int answer = 0;
  if (communicator) query(communicator, &answer);
  return answer;
}

void NcclCall::addCollective(Communicator communicator, CUstream stream, const Buffers& buffers) {
  add(communicator, stream, buffers, ranksIn(communicator) == 1);
}

void NcclCall::addTransfer(Communicator communicator, CUstream stream, const Buffers& buffers) {
  add(communicator, stream, buffers, false);
}

void NcclCall::add(Communicator communicator, CUstream stream, const Buffers& buffers, bool isImmediate) {
  // NCCL implements some calls by others.
  if (callDepth > 1) return;
  anyCalled = true;
  if (!wantsWork()) return;
  isInImmediateCall = isImmediate_ = isImmediate;
  // Only this thread knows the operator.
  WorkDraft work(WorkKind::Collective, name);
  work.stack = currentStack();
  frameworks::annotate(work);
  const int device = ask(library_.device, communicator);
  // A communicator takes no call until its last is launched, or has failed.
  const auto missed = take([&](const Collective& each) { return each.communicator == communicator && !each.thread; });
  if (!missed.empty()) noteUnread("a non-blocking " + std::string(missed.front().name));
  Lock lock;
  processState<Unlaunched>().push_back({name, communicator, device, stream, buffers, work.stack, work.operatorName,
                                        work.forwardStack, threadId(), isImmediate});
}

void NcclCall::beginGroup() { groupDepth++; }

void NcclCall::endGroup() { groupDepth = std::max(0, groupDepth - 1); }

void NcclCall::discard() {
  take([](const Collective& each) { return each.thread == threadId(); });
}

}  // namespace nccl

[[gnu::hot]] bool frameworks::isInsideCollective() {
  return nccl::callDepth > 0 ||
         (MEMLANE_RARELY(nccl::anyCalled.load(std::memory_order_relaxed)) && nccl::isOwnThread());
}

void frameworks::replaceWithCollectives(const Call& call, CUstream stream, WorkKind kind) {
  const bool movesData = kind == WorkKind::Kernel || kind == WorkKind::Copy;
  const nccl::Collectives collectives = movesData ? nccl::takeThoseLaunchedOn(call, stream) : nccl::Collectives();
  if (!collectives.empty()) {
    nccl::hasLaunched = true;
    return nccl::launch(call, stream, collectives);
  }
  if (CUgraphNode node = captureOf(call, stream).lastNode) setNode(node, nullptr);
}

bool frameworks::isCollectiveKernel(std::string_view name) {
  std::string_view function = name.substr(0, name.find_first_of("(<"));
  return function.substr(0, 4) == "nccl" && contains(function, "Kernel");
}

void frameworks::noteIfCollectiveIsUnseen() {
  if (nccl::callDepth > 0) return;
  if (isInsideCollective() && (nccl::hasLaunched || (Lock(), !processState<nccl::Unlaunched>().empty()))) return;
  noteBlindSpot(BlindSpot::UnreadCall,
                "NCCL is linked statically or called behind the loader's back, so its buffers were not checked.");
}

}  // namespace memlane
