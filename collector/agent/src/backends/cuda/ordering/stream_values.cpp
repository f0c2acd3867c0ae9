#include "backends/cuda/ordering/stream_values.h"

#include <algorithm>
#include <map>
#include <set>

#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/ordering/ordering.h"
#include "backends/cuda/work/collectives.h"
#include "core/host/in_flight.h"
#include "core/log/records.generated.h"
#include "core/shared_state.h"

namespace memlane {
namespace {

constexpr size_t kMaxFlags = 1 << 16, kMaxWrites = 64, kMaxWaits = 256;
constexpr unsigned kConditionBits = 3;

struct Condition {
  uint64_t value;
  unsigned flags;
  bool wide;
  // A binary semaphore's signal ends one wait.
  bool consumes = false;

  bool holdsFor(uint64_t written) const {
    // With 32-bit values in the top half, one set of comparisons serves both widths.
    const int shift = wide ? 0 : 32;
    const uint64_t awaited = value << shift;
    written <<= shift;
    switch (flags & kConditionBits) {
      case CU_STREAM_WAIT_VALUE_EQ:
        return written == awaited;
      case CU_STREAM_WAIT_VALUE_AND:
        return (written & awaited) != 0;
      case CU_STREAM_WAIT_VALUE_NOR:
        return ~(written | awaited) >> shift != 0;
      default:
        return static_cast<int64_t>(written - awaited) >= 0;
    }
  }
};

struct Write {
  uint64_t value;
  StreamId stream;
  EventId event;
};

struct Wait {
  Condition condition;
  StreamId stream;
  EventId gate;
};

// A word in memory, or a semaphore.
struct Flag {
  // The latest, after those that one stream counted up to it with. A wait ends at the first that satisfies it.
  std::vector<Write> writes;
  // Those that no write has satisfied yet.
  std::vector<Wait> waits;

  void forgetWrites(size_t count) {
    for (size_t i = 0; i < count; i++) writeEventDestroy(writes[i].event);
    writes.erase(writes.begin(), writes.begin() + static_cast<ptrdiff_t>(count));
  }
  void forgetWrites() { forgetWrites(writes.size()); }
};

// A semaphore's handle is an address in the driver's heap, and so no word's.
struct Flags : std::map<Address, Flag> {};
struct CountingSemaphores : std::set<CUexternalSemaphore> {};

std::atomic<bool> anyWritten{false};

// Null if there are too many.
Flag* flagAt(Address address) {
  Flags& flags = processState<Flags>();
  return flags.size() < kMaxFlags || flags.count(address) ? &flags[address] : nullptr;
}

bool isQueued(const Call& call, CUstream stream) { return isRecording() && !captureOf(call, stream).active; }

// A collective's flags order it with its peers, which its own record stands for. It may queue nothing else.
bool isPartOfCollective(const Call& call, CUstream stream) {
  if (!frameworks::isInsideCollective()) return false;
  frameworks::replaceWithCollectives(call, stream, WorkKind::Copy);
  return true;
}

void openGates(Flag& flag) {
  const Write write = flag.writes.back();
  for (auto wait = flag.waits.begin(); wait != flag.waits.end() && !flag.writes.empty();) {
    if (wait->stream == write.stream || !wait->condition.holdsFor(write.value)) {
      ++wait;
      continue;
    }
    records::gateOpen(wait->gate, write.event);
    if (wait->condition.consumes) flag.forgetWrites();
    wait = flag.waits.erase(wait);
  }
}

void signal(const Call& call, CUstream handle, Address address, uint64_t value) {
  if (!isQueued(call, handle)) return;
  const StreamInfo stream = streamOf(call, handle);
  const StackId stack = currentStack();
  Lock lock;
  host::onValueWritten(address);
  Flag* flag = flagAt(address);
  if (!flag) return;
  anyWritten = true;
  auto& writes = flag->writes;
  if (!writes.empty() && (writes.back().stream != stream.id || writes.back().value >= value)) flag->forgetWrites();
  if (writes.size() == kMaxWrites) flag->forgetWrites(1);
  writes.push_back({value, stream.id, newEventId()});
  writeEventRecord(writes.back().event, scopeOf(stream), stack);
  openGates(*flag);
}

void await(const Call& call, CUstream handle, Address address, Condition condition) {
  if (!isQueued(call, handle)) return;
  const StreamInfo stream = streamOf(call, handle);
  const StackId stack = currentStack();
  const EventId gate = newEventId();
  Lock lock;
  Flag* flag = flagAt(address);
  if (!flag) return writeEventWait(kUnseenEvent, scopeOf(stream), stack, gate);
  const auto satisfies = [&](const Write& write) { return condition.holdsFor(write.value); };
  const auto write = std::find_if(flag->writes.begin(), flag->writes.end(), satisfies);
  const bool isMatched = write != flag->writes.end();
  writeEventWait(isMatched ? write->event : kUnseenEvent, scopeOf(stream), stack, gate);
  if (isMatched && condition.consumes) flag->forgetWrites();
  if (isMatched) return;
  if (flag->waits.size() == kMaxWaits) flag->waits.erase(flag->waits.begin());
  flag->waits.push_back({condition, stream.id, gate});
}

bool counts(CUexternalSemaphore semaphore) {
  Lock lock;
  return processState<CountingSemaphores>().count(semaphore);
}

}  // namespace

void onValueWrite(const Call& call, CUstream stream, Address address, uint64_t value) {
  if (!isPartOfCollective(call, stream)) signal(call, stream, address, value);
}

void onValueWait(const Call& call, CUstream stream, Address address, uint64_t value, unsigned flags, bool wide) {
  if (!isPartOfCollective(call, stream)) await(call, stream, address, {value, flags, wide});
}

void onValueBatch(const Call& call, CUstream stream, const CUstreamBatchMemOpParams* operations, unsigned count) {
  if (isPartOfCollective(call, stream)) return;
  for (unsigned i = 0; i < count; i++) {
    const auto& write = operations[i].writeValue;
    const auto& wait = operations[i].waitValue;
    switch (operations[i].operation) {
      case CU_STREAM_MEM_OP_WRITE_VALUE_32:
        signal(call, stream, write.address, write.value);
        break;
      case CU_STREAM_MEM_OP_WRITE_VALUE_64:
        signal(call, stream, write.address, write.value64);
        break;
      case CU_STREAM_MEM_OP_WAIT_VALUE_32:
        await(call, stream, wait.address, {wait.value, wait.flags, false});
        break;
      case CU_STREAM_MEM_OP_WAIT_VALUE_64:
        await(call, stream, wait.address, {wait.value64, wait.flags, true});
        break;
      case CU_STREAM_MEM_OP_BARRIER:
      case CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES:
        break;
      default:
        noteUnread("an operation of " + std::string(call.name));
    }
  }
}

void forgetValues(Address address, uint64_t size) {
  if (MEMLANE_LIKELY(!anyWritten.load(std::memory_order_relaxed))) return;
  Lock lock;
  Flags& flags = processState<Flags>();
  for (auto next = flags.lower_bound(address); next != flags.end() && next->first - address < size;) {
    next->second.forgetWrites();
    next = next->second.waits.empty() ? flags.erase(next) : std::next(next);
  }
}

void onSemaphoreImported(CUexternalSemaphore semaphore, CUexternalSemaphoreHandleType type) {
  Lock lock;
  if (type == CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD) {
    processState<CountingSemaphores>().insert(semaphore);
  }
}

void onSemaphoreDestroyed(CUexternalSemaphore semaphore) {
  Lock lock;
  processState<CountingSemaphores>().erase(semaphore);
  if (auto flag = processState<Flags>().extract(addressOf(semaphore))) flag.mapped().forgetWrites();
}

void onSemaphoreSignals(const Call& call, CUstream stream, const CUexternalSemaphore* semaphores,
                        const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS* parameters, unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    signal(call, stream, addressOf(semaphores[i]), counts(semaphores[i]) ? parameters[i].params.fence.value : 1);
  }
}

void onSemaphoreWaits(const Call& call, CUstream stream, const CUexternalSemaphore* semaphores,
                      const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS* parameters, unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    const bool isBinary = !counts(semaphores[i]);
    const uint64_t value = isBinary ? 1 : parameters[i].params.fence.value;
    await(call, stream, addressOf(semaphores[i]), {value, CU_STREAM_WAIT_VALUE_GEQ, true, isBinary});
  }
}

}  // namespace memlane
