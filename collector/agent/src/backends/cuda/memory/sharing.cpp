#include "backends/cuda/memory/sharing.h"

#include <map>
#include <unordered_map>

#include "core/flat_map.h"
#include "core/shared_state.h"
#include "core/stacks/native_stack.h"

namespace memlane {
namespace {

uint32_t newPhysicalId() {
  static uint32_t count = 0;
  return ++count;
}

struct KnownPhysical {
  uint32_t id = newPhysicalId();
  bool borrowed = false;
  std::optional<Share> share;
  // The offset that is mapped at each address.
  std::map<Address, uint64_t> mappings;
};

struct Physicals : std::unordered_map<CUmemGenericAllocationHandle, KnownPhysical> {};

// Needs the Lock. What has been unmapped is dropped.
KnownPhysical& lookUp(CUmemGenericAllocationHandle handle) {
  KnownPhysical& physical = processState<Physicals>()[handle];
  for (auto next = physical.mappings.begin(); next != physical.mappings.end();) {
    const Acquisition* memory = liveMemoryAt(next->first);
    const bool isLive = memory && memory->address == next->first && memory->physical == physical.id;
    next = isLive ? std::next(next) : physical.mappings.erase(next);
  }
  return physical;
}

void noteExport() {
  noteBlindSpot(BlindSpot::SharedWithProcess, "Memory is shared with another process, whose accesses are not compared.",
                NoteKind::Notice);
}

}  // namespace

uint64_t keyOfBytes(const void* bytes, size_t count) {
  uint64_t key = count;
  for (size_t i = 0; i < count; i++) key = mix(key, static_cast<const uint8_t*>(bytes)[i]);
  return key | 1;
}

uint64_t keyOfShareable(const void* handle, CUmemAllocationHandleType type) {
  return type == CU_MEM_HANDLE_TYPE_FABRIC ? keyOf(*static_cast<const CUmemFabricHandle*>(handle)) : 0;
}

void onShared(ShareDirection direction, Address address, uint64_t key) {
  if (direction == ShareDirection::Export) noteExport();
  StackId stack = callerStack();
  Lock lock;
  shareMemoryAt(address, {direction, key, 0, stack});
}

void onPhysicalCreated(CUmemGenericAllocationHandle handle, bool borrowed) {
  Lock lock;
  (processState<Physicals>()[handle] = {}).borrowed = borrowed;
}

void onPhysicalShared(ShareDirection direction, CUmemGenericAllocationHandle handle, uint64_t key) {
  if (direction == ShareDirection::Export) noteExport();
  if (direction == ShareDirection::Import) onPhysicalCreated(handle, true);
  StackId stack = callerStack();
  Lock lock;
  KnownPhysical& physical = lookUp(handle);
  physical.share = {direction, key, 0, stack};
  for (auto [address, offset] : physical.mappings) shareMemoryAt(address, {direction, key, offset, stack});
}

Physical physicalOf(CUmemGenericAllocationHandle handle) {
  Lock lock;
  const KnownPhysical& physical = lookUp(handle);
  return {physical.id, physical.borrowed, !physical.mappings.empty()};
}

void onPhysicalMapped(CUmemGenericAllocationHandle handle, Address address, uint64_t offset) {
  Lock lock;
  KnownPhysical& physical = lookUp(handle);
  physical.mappings[address] = offset;
  if (const auto& share = physical.share) shareMemoryAt(address, {share->direction, share->key, offset, share->stack});
}

}  // namespace memlane
