// cuStreamWaitValue orders through memory. A wait is matched to the latest write that satisfies it.
#include <map>

#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/ordering/events.h"
#include "core/host/in_flight.h"
#include "core/shared_state.h"

namespace memlane {
namespace {

constexpr size_t kMaxAddresses = 1 << 16;
constexpr unsigned kConditionBits = 3;

struct Write {
  uint64_t value;
  EventId event;
};

struct LatestWrites : std::map<Address, Write> {};

bool satisfies(uint64_t written, uint64_t awaited, unsigned flags, bool wide) {
  // With 32-bit values in the top half, one set of comparisons serves both widths.
  int shift = wide ? 0 : 32;
  written <<= shift;
  awaited <<= shift;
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

}  // namespace

void onValueWrite(const Call& call, CUstream stream, Address address, uint64_t value) {
  if (!isRecording() || captureOf(call, stream).active) return;
  Scope scope = scopeOf(streamOf(call, stream));
  StackId stack = currentStack();
  Lock lock;
  host::onValueWritten(address);
  LatestWrites& writes = processState<LatestWrites>();
  if (writes.size() == kMaxAddresses && !writes.count(address)) return;
  Write& write = writes[address];
  write = {value, write.event ? write.event : newEventId()};
  writeEventRecord(write.event, scope, stack);
}

void onValueWait(const Call& call, CUstream stream, Address address, uint64_t value, unsigned flags, bool wide) {
  if (!isRecording() || captureOf(call, stream).active) return;
  Scope scope = scopeOf(streamOf(call, stream));
  StackId stack = currentStack();
  Lock lock;
  LatestWrites& writes = processState<LatestWrites>();
  auto write = writes.find(address);
  bool matched = write != writes.end() && satisfies(write->second.value, value, flags, wide);
  writeEventWait(matched ? write->second.event : kUnseenEvent, scope, stack);
}

void onValueBatch(const Call& call, CUstream stream, const CUstreamBatchMemOpParams* operations, unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    const auto& write = operations[i].writeValue;
    const auto& wait = operations[i].waitValue;
    auto kind = operations[i].operation;
    if (kind == CU_STREAM_MEM_OP_WRITE_VALUE_32) onValueWrite(call, stream, write.address, write.value);
    if (kind == CU_STREAM_MEM_OP_WRITE_VALUE_64) onValueWrite(call, stream, write.address, write.value64);
    if (kind == CU_STREAM_MEM_OP_WAIT_VALUE_32) onValueWait(call, stream, wait.address, wait.value, wait.flags, false);
    if (kind == CU_STREAM_MEM_OP_WAIT_VALUE_64) onValueWait(call, stream, wait.address, wait.value64, wait.flags, true);
  }
}

}  // namespace memlane
