#include "backends/cuda/confirm/confirm.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "backends/cuda/confirm/conflict.h"
#include "backends/cuda/confirm/delay.h"
#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/ordering/streams.h"
#include "backends/cuda/work/collectives.h"
#include "core/shared_state.h"

namespace memlane::confirm {
namespace {

// One delay of one target. A call in progress owns it, or else it waits in its target's Progress.
struct Attempt {
  size_t target;
  uint64_t occurrence;
  Delay delay;
  StreamId stream;
  std::vector<Access> accesses;
  std::optional<Conflict> conflict;
  // What to say if the time runs out.
  const char* setback = "later-absent";
};

struct Progress {
  uint64_t occurrences = 0;
  bool isConfirmed = false;
  bool isBusy = false;
  std::optional<Attempt> waiting;
};

struct State {
  Plan plan;
  // Guards `progress`. Nothing is waited for under it.
  std::mutex mutex;
  std::vector<Progress> progress;
};

struct CurrentCall {
  bool isPreview = false;
  CUstream stream = nullptr;
  std::vector<Attempt> asEarlier;
  std::vector<Attempt> asLater;
};

State& state() { return processState<State>(); }

void finish(const Attempt& attempt, std::string_view result) {
  attempt.delay.ask(Request::Abandon);
  writeResult(attempt.target, attempt.occurrence, result);
  std::lock_guard guard(state().mutex);
  Progress& progress = state().progress[attempt.target];
  progress.isBusy = false;
  progress.isConfirmed = result == "read-differed" || result == "write-differed";
}

template <class Condition>
std::optional<Attempt> takeWaiting(size_t target, Condition isWanted) {
  std::lock_guard guard(state().mutex);
  std::optional<Attempt>& waiting = state().progress[target].waiting;
  return waiting && isWanted(*waiting) ? std::exchange(waiting, std::nullopt) : std::nullopt;
}

void leaveWaiting(Attempt attempt) {
  std::lock_guard guard(state().mutex);
  state().progress[attempt.target].waiting = std::move(attempt);
}

// A later side that is not work is never seen to run. It shows only by changing the bytes during the delay.
void collectTimedOut() {
  for (size_t target = 0; target < state().progress.size(); target++) {
    auto attempt = takeWaiting(target, [](const Attempt& each) { return each.delay.hasReached(Stage::Released); });
    if (!attempt) continue;
    const Mailbox& result = attempt->delay.result();
    const bool changed = result.wasMeasured && result.beforeBoth != result.afterLater;
    finish(*attempt, changed ? "read-differed" : attempt->setback);
  }
}

// The occurrence to delay, or 0.
uint64_t countOccurrence(size_t target, bool mayDelay) {
  const std::vector<uint64_t>& planned = state().plan.targets[target].occurrences;
  std::lock_guard guard(state().mutex);
  Progress& progress = state().progress[target];
  if (++progress.occurrences == 1) writeResult(target, 1, "seen");
  const bool isPlanned = std::count(planned.begin(), planned.end(), progress.occurrences);
  if (!isPlanned || progress.isConfirmed || progress.isBusy || !mayDelay) return 0;
  progress.isBusy = true;
  return progress.occurrences;
}

void beforeEarlier(size_t index, const Call& call, StreamId stream, const WorkDraft& work, CurrentCall& current) {
  // Work that has to overtake one delay cannot be held by another.
  const uint64_t occurrence = countOccurrence(index, current.asLater.empty() && !anyCapture());
  if (!occurrence) return;
  const Target& target = state().plan.targets[index];
  if (work.function) loadKernel(work.function);
  const std::optional<Delay> delay = Delay::begin(call.context, current.stream, state().plan.limit);
  if (!delay) return writeResult(index, occurrence, "cannot-delay");
  writeResult(index, occurrence, "delayed");
  Attempt attempt{index, occurrence, *delay, stream, work.accesses, std::nullopt};
  if (!target.later.name) {
    attempt.conflict = plannedRead(target, work.accesses);
    if (!attempt.conflict) return finish(attempt, "other-bytes");
    attempt.setback = "unchanged";
    delay->measure(attempt.conflict->address, attempt.conflict->size);
    delay->waitFor(Stage::Measured);
  }
  current.asEarlier.push_back(std::move(attempt));
}

void beforeLater(size_t index, StreamId stream, const Work& work, CurrentCall& current) {
  auto attempt = takeWaiting(index, [&](const Attempt& each) { return each.stream != stream; });
  if (!attempt) return;
  attempt->conflict = conflictBetween(state().plan.targets[index], attempt->accesses, work.accesses);
  if (!attempt->conflict) {
    attempt->setback = "other-bytes";
    return leaveWaiting(std::move(*attempt));
  }
  // All that the earlier side follows has to be done first, or the bytes would not be those that it should find.
  attempt->delay.measure(attempt->conflict->address, attempt->conflict->size);
  if (!attempt->delay.waitFor(Stage::Measured)) return finish(*attempt, "stream-busy");
  current.asLater.push_back(std::move(*attempt));
}

std::string_view compare(const Attempt& attempt) {
  if (!attempt.delay.waitFor(Stage::Released)) return "stream-busy";
  const Mailbox& result = attempt.delay.result();
  if (result.timedOut) return "later-waited";
  const Mode mode = attempt.conflict->earlierMode;
  // The program stays here until the earlier side is done, so that nothing else changes the bytes.
  const bool isDone = attempt.delay.waitFor(Stage::Done);
  if (mayRead(mode) && result.beforeBoth != result.afterLater) return "read-differed";
  if (!mayWrite(mode)) return "same";
  if (!isDone) return "stream-busy";
  return result.afterLater != result.afterBoth ? "write-differed" : "same";
}

bool queuesWork(std::string_view call) {
  for (std::string_view prefix : {"cuLaunchKernel", "cuLaunchCooperativeKernel", "cuMemcpy", "cuMemset"}) {
    if (call.substr(0, prefix.size()) == prefix) return true;
  }
  return false;
}

}  // namespace

void loadPlan() {
  const char* path = getenv("MEMLANE_CONFIRM");
  if (!path) return;
  state().plan = readPlan(path);
  state().progress.resize(state().plan.targets.size());
  hasPlan = !state().progress.empty();
}

bool beginPreview(std::string_view call, CUcontext context) {
  collectTimedOut();
  if (!queuesWork(call) || !context) return false;
  if (!anyCapture()) prepareDelays(context);
  return threadState<CurrentCall>().isPreview = true;
}

void endPreview() { threadState<CurrentCall>().isPreview = false; }

bool takePreview(const Call& call, CUstream handle, WorkDraft& work) {
  CurrentCall& current = threadState<CurrentCall>();
  if (!current.isPreview) return false;
  const std::vector<Target>& targets = state().plan.targets;
  const bool isNamed = std::any_of(targets.begin(), targets.end(), [&](const Target& target) {
    return target.earlier.name == work.name || target.later.name == work.name;
  });
  if (!isNamed || !isRecording() || frameworks::isInsideCollective() || captureOf(call, handle).active) return true;
  work.complete();
  const std::string lines = linesOf(work);
  const auto isAt = [&](const Site& site) { return site.name == work.name && site.lines == lines; };
  const StreamId stream = streamOf(call, handle).id;
  current.stream = call.explicitStream(handle);
  for (size_t i = 0; i < targets.size(); i++) {
    if (isAt(targets[i].later) && !anyCapture()) beforeLater(i, stream, work, current);
  }
  for (size_t i = 0; i < targets.size(); i++) {
    if (isAt(targets[i].earlier)) beforeEarlier(i, call, stream, work, current);
  }
  return true;
}

void afterCall(CUresult result) {
  CurrentCall& current = threadState<CurrentCall>();
  if (current.asEarlier.empty() && current.asLater.empty()) return collectTimedOut();
  const bool succeeded = result == CUDA_SUCCESS;
  for (Attempt& attempt : std::exchange(current.asEarlier, {})) {
    if (succeeded && attempt.delay.end()) {
      leaveWaiting(std::move(attempt));
    } else {
      finish(attempt, "call-failed");
    }
  }
  for (const Attempt& attempt : std::exchange(current.asLater, {})) {
    if (succeeded && attempt.delay.isOvertakenBy(current.stream)) {
      attempt.delay.ask(Request::Release);
      finish(attempt, compare(attempt));
    } else {
      finish(attempt, succeeded ? "later-waited" : "call-failed");
    }
  }
}

}  // namespace memlane::confirm
