#include "backends/cuda/work/work.h"

#include <algorithm>

#include "backends/cuda/driver.h"
#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/graphs/graph_nodes.h"
#include "backends/cuda/memory/driver_memory.h"
#include "backends/cuda/ordering/ordering.h"
#include "core/flat_map.h"
#include "core/session.h"
#include "core/stacks/native_stack.h"
#include "frameworks/nccl/collectives.h"

namespace memlane {
namespace {

struct ThreadAccesses : std::vector<Access> {};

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

[[gnu::noinline]] bool isUnseen(const Access& access) {
  if (access.evidence == Evidence::StructWord) return false;
  if (Lock lock; !returnedAddresses().contains(access.address)) return false;
  return isMappedByDriver(access.address);
}

// Released addresses may since have gone to memory that the agent does not see, such as a module's variables.
void dropUnseenMemory(std::vector<Access>& accesses) {
  const AddressSet& returned = returnedAddresses();
  auto drops = [&](const Access& access) {
    return MEMLANE_RARELY(returned.isNear(access.address)) && isUnseen(access);
  };
  accesses.erase(std::remove_if(accesses.begin(), accesses.end(), drops), accesses.end());
}

// Beside anything else at its address, a word of a struct adds nothing.
bool absorb(Access& kept, const Access& other) {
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
void mergeDuplicates(std::vector<Access>& accesses) {
  constexpr size_t kMaxMerged = 16;
  if (accesses.size() > kMaxMerged) return;
  auto end = accesses.begin();
  for (const Access& access : accesses) {
    auto kept = accesses.begin();
    while (kept != end && !absorb(*kept, access)) ++kept;
    if (kept == end) *end++ = access;
  }
  accesses.erase(end, accesses.end());
}

}  // namespace

WorkDraft::WorkDraft(WorkKind kind, StringId name)
    : Work{kind, nullptr, nullptr, {}, threadState<ThreadAccesses>(), kNoStack, 0, kNoStack}, name(name) {
  accesses.clear();
}

WorkDraft::WorkDraft(WorkKind kind, std::string_view name) : WorkDraft(kind, idOfLasting(name)) {}

[[gnu::hot]] void WorkDraft::complete() {
  frameworks::annotate(*this);
  if (!stack && !forwardStack) stack = nativeStack();
  dropUnseenMemory(accesses);
  mergeDuplicates(accesses);
}

[[gnu::hot]] void WorkDraft::encode(Record& record) const {
  record.number(kind)
      .number(name)
      .number(operatorName)
      .number(stack)
      .number(forwardStack)
      .number(static_cast<uint32_t>(accesses.size()));
  for (const Access& access : accesses) {
    bool sized = access.size != kUnknownSize, pitched = access.pitch;
    record.address(access.address);
    record.number(static_cast<int>(access.mode) | static_cast<int>(access.evidence) << 2 | access.dense << 4 |
                  sized << 5 | pitched << 6);
    if (sized) record.number(access.size);
    if (MEMLANE_RARELY(pitched)) record.number(access.rowBytes).number(access.pitch);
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
