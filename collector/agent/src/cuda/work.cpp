#include "cuda/work.h"

#include <algorithm>

#include "cuda/capture.h"
#include "cuda/driver.h"
#include "cuda/driver_memory.h"
#include "cuda/graph_nodes.h"
#include "cuda/ordering.h"
#include "flat_map.h"
#include "nccl/collectives.h"
#include "session.h"
#include "stacks/native_stack.h"

namespace memlane {
namespace {

struct ThreadOperands : std::vector<Operand> {};

struct NameIds : FlatMap<StringId> {};

StringId idOfLasting(std::string_view name) {
  NameIds& ids = threadState<NameIds>();
  const uint64_t key = mix(mix(0, addressOf(name.data())), name.size());
  const StringId* known = ids.find(key);
  return known ? *known : ids.put(key, internString(name));
}

Mode combined(Mode first, Mode second) {
  auto both = static_cast<Mode>(static_cast<uint8_t>(first) | static_cast<uint8_t>(second));
  return both == Mode::Read && first != second ? Mode::Unknown : both;
}

[[gnu::noinline]] bool isUnseen(const Operand& operand) {
  if (operand.evidence == Evidence::StructWord) return false;
  if (Lock lock; !returnedAddresses().contains(operand.address)) return false;
  return isMappedByDriver(operand.address);
}

// Released addresses may since have gone to memory that the agent does not see, such as a module's variables.
void dropUnseenMemory(std::vector<Operand>& operands) {
  const AddressSet& returned = returnedAddresses();
  auto drops = [&](const Operand& operand) {
    return MEMLANE_RARELY(returned.isNear(operand.address)) && isUnseen(operand);
  };
  operands.erase(std::remove_if(operands.begin(), operands.end(), drops), operands.end());
}

// Beside anything else at its address, a word of a struct adds nothing.
bool absorb(Operand& kept, const Operand& other) {
  if (kept.address != other.address || kept.pitch || other.pitch) return false;
  if (kept.evidence == other.evidence && kept.size == other.size && kept.dense == other.dense) {
    kept.mode = combined(kept.mode, other.mode);
    return true;
  }
  if (other.evidence == Evidence::StructWord) return true;
  if (kept.evidence != Evidence::StructWord) return false;
  kept = other;
  return true;
}

// Duplicates do no harm, so a long list is not worth searching.
void mergeDuplicates(std::vector<Operand>& operands) {
  constexpr size_t kMaxMerged = 16;
  if (operands.size() > kMaxMerged) return;
  auto end = operands.begin();
  for (const Operand& operand : operands) {
    auto kept = operands.begin();
    while (kept != end && !absorb(*kept, operand)) ++kept;
    if (kept == end) *end++ = operand;
  }
  operands.erase(end, operands.end());
}

}  // namespace

WorkDraft::WorkDraft(WorkKind kind, StringId name)
    : Work{kind, nullptr, nullptr, {}, threadState<ThreadOperands>(), kNoStack, 0, kNoStack}, name(name) {
  operands.clear();
}

WorkDraft::WorkDraft(WorkKind kind, std::string_view name) : WorkDraft(kind, idOfLasting(name)) {}

[[gnu::hot]] void WorkDraft::complete() {
  frameworks::annotate(*this);
  if (!stack && !forwardStack) stack = nativeStack();
  dropUnseenMemory(operands);
  mergeDuplicates(operands);
}

[[gnu::hot]] void WorkDraft::encode(Record& record) const {
  record.number(kind)
      .number(name)
      .number(operatorName)
      .number(stack)
      .number(forwardStack)
      .number(static_cast<uint32_t>(operands.size()));
  for (const Operand& operand : operands) {
    bool sized = operand.size != kUnknownSize, pitched = operand.pitch;
    record.address(operand.address);
    record.number(static_cast<int>(operand.mode) | static_cast<int>(operand.evidence) << 2 | operand.dense << 4 |
                  sized << 5 | pitched << 6);
    if (sized) record.number(operand.size);
    if (MEMLANE_RARELY(pitched)) record.number(operand.rowBytes).number(operand.pitch);
  }
}

[[gnu::hot]] bool wantsWork() {
  if (isRecording() || anyCapture()) return true;
  noteSkippedWork();
  return false;
}

[[gnu::hot]] void submitWork(const Call& call, CUstream stream, WorkDraft work) {
  if (!wantsWork()) return;
  if (isInsideNccl()) return replaceWithCollectives(call, stream, work.kind);
  queueWork(call, stream, work);
}

[[gnu::hot]] void queueWork(const Call& call, CUstream handle, WorkDraft& work) {
  if (Capture capture = MEMLANE_RARELY(anyCapture()) ? captureOf(call, handle) : Capture{}; capture.active) {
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
