// NVTX's memory API: a heap is a segment and a region is a block. A region's handle is its address.
#include <map>

#include "core/pools.h"
#include "core/shared_state.h"
#include "frameworks/nvtx/memory_abi.h"

namespace memlane {
namespace {

using HeapHandle = uintptr_t;
// Regions may be registered straight in the driver's memory.
constexpr HeapHandle kProcessWide = 0;
constexpr HeapHandle kIgnored = UINTPTR_MAX;

struct Region {
  HeapHandle heap;
  Block block;
};

struct Heaps {
  std::map<std::string, PoolId> pools;
  std::map<HeapHandle, Segment> heaps;
  std::map<Address, Region> regions;
  HeapHandle count = 0;
};

PoolId poolNamed(nvtxDomainHandle_t domain, std::string name) {
  if (name.empty()) name = domain ? reinterpret_cast<const char*>(domain) : "NVTX";
  PoolId& pool = processState<Heaps>().pools[name];
  if (!pool) pool = declarePool(Allocator::Nvtx, name, false);
  return pool;
}

void freeRegion(Address address, StackId stack) {
  if (auto region = processState<Heaps>().regions.extract(address)) {
    freeBlock(address, region.mapped().block.device, true, stack);
  }
}

void addRegion(HeapHandle heap, const Block& block) {
  freeRegion(block.address, block.stack);
  processState<Heaps>().regions[block.address] = {heap, block};
  allocBlock(block);
}

HeapHandle registerHeap(nvtxDomainHandle_t domain, const nvtx::HeapDescription* heap) {
  if (!isAttached() || !heap || heap->type != nvtx::kVirtualAddresses || heap->usage == nvtx::kLayoutHeap) {
    return kIgnored;
  }
  auto [size, address] = *heap->range;
  StackId stack = currentStack();
  Lock lock;
  DriverMemory memory;
  // Pageable memory is out of the GPU's reach.
  if (!findDriverMemory(address, memory)) return kIgnored;
  if (overlapsSegment(address, size)) {
    note(NoteKind::OpaquePool, "An NVTX heap lies inside another pool's memory; reuse within it was not checked.");
    return kIgnored;
  }
  Heaps& state = processState<Heaps>();
  PoolId pool = poolNamed(domain, messageText(heap->messageType, heap->message));
  addDependentSegment(state.heaps[++state.count] = {address, size, memory.device, pool, kNoStream, false, stack});
  return state.count;
}

void resetHeap(nvtxDomainHandle_t, HeapHandle heap) {
  if (!isAttached()) return;
  StackId stack = currentStack();
  Lock lock;
  auto& regions = processState<Heaps>().regions;
  for (auto next = regions.begin(); next != regions.end();) {
    auto [address, region] = *next++;
    if (region.heap == heap) freeRegion(address, stack);
  }
}

void unregisterHeap(nvtxDomainHandle_t domain, HeapHandle handle) {
  if (!isAttached()) return;
  resetHeap(domain, handle);
  StackId stack = currentStack();
  Lock lock;
  if (auto heap = processState<Heaps>().heaps.extract(handle)) {
    removeDependentSegments(heap.mapped().address, heap.mapped().size, stack);
  }
}

void registerRegions(nvtxDomainHandle_t domain, const nvtx::Registration* batch) {
  if (!isAttached() || !batch || batch->type != nvtx::kVirtualAddresses) return;
  StackId stack = currentStack();
  Lock lock;
  auto& heaps = processState<Heaps>().heaps;
  auto heap = heaps.find(batch->heap);
  for (size_t i = 0; i < batch->ranges.count; i++) {
    auto [size, address] = batch->ranges.at<nvtx::Range>(i);
    if (batch->handles) batch->handles[i] = address;
    DriverMemory memory;
    if (!size || (heap == heaps.end() && batch->heap != kProcessWide) || !findDriverMemory(address, memory)) continue;
    PoolId pool = heap == heaps.end() ? poolNamed(domain, "") : heap->second.pool;
    if (heap == heaps.end()) claimDriverMemory(address, size, pool, kNoStream);
    addRegion(batch->heap, {address, size, size, memory.device, pool, kNoStream, stack});
  }
}

// A block has one size for life, so a resized region becomes a new block.
void resizeRegions(nvtxDomainHandle_t, const nvtx::Batch* batch) {
  if (!isAttached() || !batch || batch->type != nvtx::kVirtualAddresses) return;
  StackId stack = currentStack();
  Lock lock;
  auto& regions = processState<Heaps>().regions;
  for (size_t i = 0; i < batch->items.count; i++) {
    auto [size, address] = batch->items.at<nvtx::Range>(i);
    auto known = regions.find(address);
    if (known == regions.end() || !size || size == known->second.block.size) continue;
    auto [heap, block] = known->second;
    addRegion(heap, {address, size, size, block.device, block.pool, kNoStream, stack});
  }
}

void unregisterRegions(nvtxDomainHandle_t, const nvtx::Batch* batch) {
  if (!isAttached() || !batch) return;
  StackId stack = currentStack();
  Lock lock;
  for (size_t i = 0; i < batch->items.count; i++) freeRegion(batch->items.at<uintptr_t>(i), stack);
}

}  // namespace

extern "C" MEMLANE_EXPORT int InitializeInjectionNvtxExtension(nvtx::ModuleInfo* module) {
  if (module->moduleId != nvtx::kMemoryModule || module->segmentCount == 0) return 1;
  if (module->segments[0].slotCount < nvtx::SlotCount) return 1;
  intptr_t* slots = module->segments[0].slots;
  slots[nvtx::HeapRegister] = reinterpret_cast<intptr_t>(registerHeap);
  slots[nvtx::HeapUnregister] = reinterpret_cast<intptr_t>(unregisterHeap);
  slots[nvtx::HeapReset] = reinterpret_cast<intptr_t>(resetHeap);
  slots[nvtx::RegionsRegister] = reinterpret_cast<intptr_t>(registerRegions);
  slots[nvtx::RegionsResize] = reinterpret_cast<intptr_t>(resizeRegions);
  slots[nvtx::RegionsUnregister] = reinterpret_cast<intptr_t>(unregisterRegions);
  return 1;
}

}  // namespace memlane
