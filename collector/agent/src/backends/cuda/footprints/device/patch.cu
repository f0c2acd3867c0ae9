// What the Sanitizer API calls at each of a watched kernel's accesses to global memory.
#include <sanitizer_patching.h>

#include "backends/cuda/footprints/table.h"

using namespace memlane::footprints;

namespace {

constexpr int kMostProbes = 16;

// A harvest may free an entry ahead of a key's own, which then gets a second one. The agent merges the two.
__device__ __forceinline__ int entryFor(Word* keys, uint32_t count, Word key) {
  uint32_t entry = (key * 0x9e3779b97f4a7c15ull) >> 40;
  for (int probe = 0; probe < kMostProbes; probe++, entry++) {
    Word* slot = keys + entry % count;
    Word held = *slot == key ? key : __ldcg(slot);
    if (held == 0) held = atomicCAS(slot, 0, key);
    if (held == 0 || held == key) return entry % count;
  }
  return -1;
}

// The bytes lie within one word of a fine page.
__device__ __forceinline__ void markWord(Table& table, Word tag, Word address, uint32_t size, Mark mark) {
  const Word key = tag << kKeyTagShift | mark;
  int entry = entryFor(table.fineKeys, kFinePages, key | address >> kFineShift << kKeyPageShift);
  if (entry >= 0) {
    uint32_t* word = &table.bits[entry][address / 32 % kFineWords];
    const uint32_t bytes = ~0u >> (32 - size) << address % 32;
    if ((__ldcg(word) & bytes) != bytes) atomicOr(word, bytes);
    return;
  }
  entry = entryFor(table.coarseKeys, kCoarsePages, key | address >> kCoarseShift << kKeyPageShift);
  if (entry < 0) {
    table.lost[tag] = 1;
    return;
  }
  const uint32_t offset = address % (1u << kCoarseShift), tail = (1u << kCoarseShift) - offset;
  if (__ldcg(&table.coarseTails[entry]) < tail) atomicMax(&table.coarseTails[entry], tail);
  if (__ldcg(&table.coarseHeads[entry]) < offset + size) atomicMax(&table.coarseHeads[entry], offset + size);
}

__device__ __forceinline__ SanitizerPatchResult markBytes(void* data, Word address, uint32_t size, Mark mark) {
  const uint32_t offset = reinterpret_cast<Word>(data) % kTableAlignment;
  if (offset == 0 || address == 0) return SANITIZER_PATCH_SUCCESS;
  Word grid;
  asm("mov.u64 %0, %%gridid;" : "=l"(grid));
  const Word tag = offset % kTags + (grid & ((1u << offset / kTags) - 1));
  Table& table = *reinterpret_cast<Table*>(static_cast<char*>(data) - offset);
#pragma unroll 1
  for (uint32_t part; size > 0; address += part, size -= part) {
    part = min(size, 32 - static_cast<uint32_t>(address % 32));
    markWord(table, tag, address, part, mark);
  }
  return SANITIZER_PATCH_SUCCESS;
}

}  // namespace

#define PATCH extern "C" __device__ __noinline__ SanitizerPatchResult

PATCH OnAccess(void* data, uint64_t, void* address, uint32_t size, uint32_t flags, const void*) {
  if (flags & SANITIZER_MEMORY_DEVICE_FLAG_PREFETCH) return SANITIZER_PATCH_SUCCESS;
  const bool reads = flags & SANITIZER_MEMORY_DEVICE_FLAG_READ, writes = flags & SANITIZER_MEMORY_DEVICE_FLAG_WRITE;
  return markBytes(data, reinterpret_cast<Word>(address), size, reads && writes ? kAtomic : writes ? kWrite : kRead);
}

PATCH OnAsyncCopy(void* data, uint64_t, void* source, uint32_t, uint32_t size) {
  return markBytes(data, reinterpret_cast<Word>(source), size, kRead);
}

// Bulk copies count in blocks of 16 bytes.
PATCH OnBulkLoad(void* data, uint64_t, uint64_t source, uint32_t, uint32_t, uint32_t blocksAndMask, uint32_t) {
  return markBytes(data, source, (blocksAndMask & 0xffff) * 16, kRead);
}

PATCH OnBulkStore(void* data, uint64_t, uint64_t target, uint32_t, uint32_t blocks) {
  return markBytes(data, target, blocks * 16, kWrite);
}

PATCH OnBulkReduction(void* data, uint64_t, uint64_t target, uint32_t, uint32_t blocks) {
  return markBytes(data, target, blocks * 16, kAtomic);
}
