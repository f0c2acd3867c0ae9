#include "backends/cuda/memory/sharing.h"

#include <map>
#include <unordered_map>

#include "core/flat_map.h"
#include "core/shared_state.h"
#include "core/stacks/native_stack.h"

namespace memlane {
namespace {

struct Physical {
  std::optional<Share> share;
  // The offset that is mapped at each address. Some may have been unmapped since.
  std::map<Address, uint64_t> mappings;
};

struct Physicals : std::unordered_map<CUmemGenericAllocationHandle, Physical> {};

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

void onPhysicalCreated(CUmemGenericAllocationHandle handle) {
  Lock lock;
  processState<Physicals>().erase(handle);
}

void onPhysicalShared(ShareDirection direction, CUmemGenericAllocationHandle handle, uint64_t key) {
  if (direction == ShareDirection::Export) noteExport();
  if (direction == ShareDirection::Import) onPhysicalCreated(handle);
  StackId stack = callerStack();
  Lock lock;
  Physical& physical = processState<Physicals>()[handle];
  physical.share = {direction, key, 0, stack};
  for (auto [address, offset] : physical.mappings) {
    const Acquisition* memory = liveMemoryAt(address);
    if (memory && memory->address == address && memory->physical == handle) {
      shareMemoryAt(address, {direction, key, offset, stack});
    }
  }
}

void onPhysicalMapped(CUmemGenericAllocationHandle handle, Address address, uint64_t offset) {
  Lock lock;
  Physical& physical = processState<Physicals>()[handle];
  physical.mappings[address] = offset;
  if (const auto& share = physical.share) shareMemoryAt(address, {share->direction, share->key, offset, share->stack});
}

}  // namespace memlane
