#include "backends/cuda/ordering/ordering.h"

#include <algorithm>
#include <atomic>

#include "core/host/in_flight.h"
#include "core/log/clock.h"
#include "core/log/log.h"
#include "core/log/records.generated.h"

namespace memlane {
namespace {

constexpr size_t kRememberedQueries = 64;

struct BlockedThread {
  uint32_t thread;
  Scope scope;
  std::string_view call;
  // Taken only if another thread queues something meanwhile.
  EventId snapshot;
  uint64_t sinceNs;
};

struct Waits {
  std::vector<BlockedThread> blocked;
  // Since anything was last queued.
  std::vector<Scope> seenComplete;
};

[[gnu::noinline]] void takeSnapshots(std::vector<BlockedThread>& blocked) {
  for (BlockedThread& waiter : blocked) {
    if (waiter.snapshot || waiter.scope.kind == Scope::Event) continue;
    waiter.snapshot = newEventId();
    records::eventRecord(waiter.snapshot, waiter.scope, kNoStack);
    host::onOrdered({Scope::Event, waiter.snapshot}, waiter.scope);
  }
}

// A thread that waits for an event waits for the snapshot that is about to be lost.
void settleWaitsFor(EventId event) {
  for (const BlockedThread& waiter : processState<Waits>().blocked) {
    if (waiter.scope == Scope{Scope::Event, event}) writeHostSync(waiter.scope, waiter.call, kNoStack);
  }
}

}  // namespace

EventId newEventId() {
  static std::atomic<EventId> count{0};
  return ++count;
}

[[gnu::hot]] void beforeQueueing() {
  Waits& waits = processState<Waits>();
  waits.seenComplete.clear();
  if (MEMLANE_RARELY(!waits.blocked.empty())) takeSnapshots(waits.blocked);
}

void writeEventRecord(EventId event, Scope scope, StackId stack) {
  if (!scope.id) return;
  Lock lock;
  beforeQueueing();
  settleWaitsFor(event);
  records::eventRecord(event, scope, stack);
  host::onOrdered({Scope::Event, event}, scope);
}

void writeEventWait(EventId event, Scope scope, StackId stack, EventId gate) {
  if (!scope.id) return;
  Lock lock;
  beforeQueueing();
  records::eventWait(event, scope, stack, gate);
  host::onOrdered(scope, {Scope::Event, event});
}

void writeEventDestroy(EventId event) {
  Lock lock;
  settleWaitsFor(event);
  records::destroy(Destroyed::Event, event);
  host::onEventForgotten(event);
}

void writeHostSync(Scope scope, std::string_view call, StackId stack, uint64_t waitedNs) {
  if (!scope.id) return;
  Lock lock;
  records::hostSync(scope, internString(call), stack, waitedNs);
  host::onComplete(scope);
}

void beginWait(const Call& call, Scope scope) {
  Lock lock;
  if (!scope.id || !isRecording()) return;
  processState<Waits>().blocked.push_back({threadId(), scope, call.name, 0, monotonicNs()});
}

void finishWait(const Call& call) {
  const uint64_t endNs = monotonicNs();
  StackId stack = currentStack();
  Lock lock;
  auto& blocked = processState<Waits>().blocked;
  auto own = std::find_if(blocked.begin(), blocked.end(), [](auto& waiter) { return waiter.thread == threadId(); });
  if (own == blocked.end()) return;
  EventId snapshot = own->snapshot;
  Scope scope = snapshot ? Scope{Scope::Event, snapshot} : own->scope;
  const uint64_t waitedNs = endNs - own->sinceNs;
  blocked.erase(own);
  if (call.succeeded()) writeHostSync(scope, call.name, stack, waitedNs);
  if (snapshot) writeEventDestroy(snapshot);
}

void onCompletionSeen(const Call& call, Scope scope) {
  if (!scope.id || !isRecording()) return;
  StackId stack = currentStack();
  Lock lock;
  auto& seen = processState<Waits>().seenComplete;
  if (std::find(seen.begin(), seen.end(), scope) != seen.end()) return;
  if (seen.size() < kRememberedQueries) seen.push_back(scope);
  writeHostSync(scope, call.name, stack);
}

}  // namespace memlane
