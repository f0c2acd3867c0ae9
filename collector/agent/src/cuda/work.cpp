#include "cuda/work.h"

#include <algorithm>
#include <tuple>

#include "cuda/capture.h"
#include "cuda/driver.h"
#include "cuda/driver_memory.h"
#include "cuda/graph_nodes.h"
#include "cuda/ordering.h"
#include "nccl/collectives.h"
#include "session.h"
#include "stacks/native_stack.h"

namespace memlane {
namespace {

struct ThreadOperands : std::vector<Operand> {};

Mode combined(Mode first, Mode second) {
  auto both = static_cast<Mode>(static_cast<uint8_t>(first) | static_cast<uint8_t>(second));
  return both == Mode::Read && first != second ? Mode::Unknown : both;
}

// Released addresses may since have gone to memory that the agent does not see, such as a module's variables.
void dropUnseenMemory(std::vector<Operand>& operands) {
  auto dangles = [](const Operand& operand) {
    return operand.evidence != Evidence::StructWord && returnedAddresses().contains(operand.address);
  };
  if (Lock lock; std::none_of(operands.begin(), operands.end(), dangles)) return;
  auto isUnseen = [&](const Operand& operand) {
    if (Lock lock; !dangles(operand)) return false;
    return isMappedByDriver(operand.address);
  };
  operands.erase(std::remove_if(operands.begin(), operands.end(), isUnseen), operands.end());
}

// Duplicates do no harm, so a long list is not worth sorting.
void mergeDuplicates(std::vector<Operand>& operands) {
  constexpr size_t kMaxMerged = 16;
  if (operands.size() < 2 || operands.size() > kMaxMerged) return;
  auto key = [](const Operand& operand) {
    return std::tie(operand.address, operand.evidence, operand.size, operand.dense);
  };
  std::sort(operands.begin(), operands.end(), [&](auto& left, auto& right) { return key(left) < key(right); });
  size_t kept = 0;
  for (const Operand& operand : operands) {
    Operand* last = kept ? &operands[kept - 1] : nullptr;
    if (last && key(*last) == key(operand)) {
      last->mode = combined(last->mode, operand.mode);
    } else if (!last || last->address != operand.address || operand.evidence != Evidence::StructWord) {
      operands[kept++] = operand;
    }
  }
  operands.resize(kept);
}

}  // namespace

WorkDraft::WorkDraft(WorkKind kind, StringId name)
    : Work{kind, nullptr, nullptr, {}, threadState<ThreadOperands>(), kNoStack, 0, kNoStack}, name(name) {
  operands.clear();
}

void WorkDraft::complete() {
  if (!stack) stack = frameworks::pythonStack();
  frameworks::annotate(*this);
  if (!stack && !forwardStack) stack = nativeStack();
  dropUnseenMemory(operands);
  mergeDuplicates(operands);
}

void WorkDraft::encode(Record& record) const {
  for (const Operand& operand : operands) record.expect(operand.address);
  record.number(kind).number(name).number(operatorName).number(stack).number(forwardStack).number(operands.size());
  for (const Operand& operand : operands) {
    bool sized = operand.size != kUnknownSize;
    record.address(operand.address);
    record.number(static_cast<int>(operand.mode) | static_cast<int>(operand.evidence) << 2 | operand.dense << 4 |
                  sized << 5);
    if (sized) record.number(operand.size);
  }
}

bool wantsWork() {
  if (isRecording() || anyCapture()) return true;
  noteSkippedWork();
  return false;
}

void submitWork(const Call& call, CUstream stream, WorkDraft work) {
  if (!wantsWork()) return;
  if (isInsideNccl()) return replaceWithCollectives(call, stream, work.kind);
  queueWork(call, stream, work);
}

void queueWork(const Call& call, CUstream handle, WorkDraft& work) {
  if (Capture capture = captureOf(call, handle); capture.active) {
    if (capture.lastNode) setNode(capture.lastNode, workNode(work));
    return;
  }
  if (!isRecording()) return noteSkippedWork();
  StreamId stream = streamOf(call, handle).id;
  if (!stream) return;
  work.complete();
  Lock lock;
  beforeQueueing();
  Record record(Tag::Work);
  record.now().number(stream).number(work.hostWaits).number(work.peerContexts[0]).number(work.peerContexts[1]);
  work.encode(record);
  record.write();
}

}  // namespace memlane
