#include "backends/cuda/work/draft.h"

#include "backends/cuda/driver.h"
#include "backends/cuda/memory/driver_memory.h"
#include "backends/cuda/work/tensor_maps.h"
#include "core/flat_map.h"
#include "core/shared_state.h"
#include "core/stacks/native_stack.h"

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

// Asking the driver is too slow for a pointer that is in doubt anyway.
[[gnu::noinline]] bool isRemapped(const Access& access) {
  if (access.evidence == Evidence::StructWord || access.remark != Remark::None) return false;
  if (Lock lock; !returnedAddresses().contains(access.address)) return false;
  return isMappedByDriver(access.address);
}

// Released addresses may since have gone to memory that the agent does not see, such as a module's variables.
void remarkOnRemapped(std::vector<Access>& accesses) {
  const AddressSet& returned = returnedAddresses();
  for (Access& access : accesses) {
    if (MEMLANE_RARELY(returned.isNear(access.address)) && isRemapped(access)) access.remark = Remark::Remapped;
  }
}

// Beside a plain access at its address, a remarked one adds nothing. Nor does a word of a struct beside anything.
bool absorb(Access& kept, const Access& other) {
  if (kept.address != other.address || kept.rows || other.rows) return false;
  if (kept.remark != other.remark) {
    if (other.remark == Remark::None) kept = other;
    return kept.remark == Remark::None;
  }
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
    if (kept != end) continue;
    if (&*end != &access) *end = access;
    ++end;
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
  remarkOnRemapped(accesses);
  remarkOnTensorMaps(*this);
  mergeDuplicates(accesses);
  if (MEMLANE_RARELY(upload.size)) addTableEntries(upload, accesses);
}

}  // namespace memlane
