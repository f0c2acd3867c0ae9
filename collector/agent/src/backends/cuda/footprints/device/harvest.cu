// Follows a watched launch on its stream: sends its marks to the host as runs of bytes, and frees their entries.
#include "backends/cuda/footprints/table.h"

using namespace memlane::footprints;

namespace {

constexpr uint32_t kWarp = 32, kAllLanes = ~0u, kWordsOfLane = kFineWords / kWarp;

__device__ uint32_t tagOf(Word key) { return key >> kKeyTagShift; }

__device__ Word pageOf(Word key) { return key % (Word{1} << kKeyTagShift) >> kKeyPageShift; }

__device__ uint32_t markOf(Word key) { return key % (1u << kKeyPageShift); }

struct Sender {
  Table& table;
  volatile Ring& ring;

  __device__ void send(uint32_t tag, uint32_t mark, Word address = 0, Word size = 0) const {
    const Word index = atomicAdd(&table.runsSent, 1);
    while (index - ring.runsTaken >= kRingRuns) __nanosleep(10000);
    volatile Run& run = ring.runs[index % kRingRuns];
    run.address = address;
    __threadfence_system();
    run.facts = size << kRunSizeShift | tag << kRunTagShift | mark;
  }
};

// A lane's part of a page, in bytes from the page's start.
struct Summary {
  uint32_t bytes = 0, runs = 0, low = ~0u, high = 0;
};

__device__ Summary summarise(const uint32_t* words, uint32_t offset) {
  Summary part;
  for (uint32_t i = 0, carry = 0; i < kWordsOfLane; i++, offset += 32) {
    const uint32_t word = __ldcg(words + i);
    part.bytes += __popc(word);
    part.runs += __popc(word & ~(word << 1 | carry));
    carry = word >> 31;
    if (!word) continue;
    part.low = min(part.low, offset + __ffs(word) - 1);
    part.high = offset + 32 - __clz(word);
  }
  return part;
}

__device__ Summary overWarp(Summary part) {
  for (uint32_t distance = kWarp / 2; distance > 0; distance /= 2) {
    part.bytes += __shfl_xor_sync(kAllLanes, part.bytes, distance);
    part.runs += __shfl_xor_sync(kAllLanes, part.runs, distance);
    part.low = min(part.low, __shfl_xor_sync(kAllLanes, part.low, distance));
    part.high = max(part.high, __shfl_xor_sync(kAllLanes, part.high, distance));
  }
  return part;
}

__device__ void sendRuns(const Sender& sender, Word key, const uint32_t* words, Word address) {
  uint32_t start = 0, isInRun = 0;
  for (uint32_t i = 0; i <= kWordsOfLane; i++) {
    const uint32_t word = i < kWordsOfLane ? __ldcg(words + i) : 0;
    for (uint32_t edges = word ^ (word << 1 | isInRun); edges; edges &= edges - 1, isInRun ^= 1) {
      const uint32_t at = 32 * i + __ffs(edges) - 1;
      if (isInRun) sender.send(tagOf(key), markOf(key), address + start, at - start);
      start = at;
    }
  }
}

// By a whole warp.
__device__ void harvestFine(const Sender& sender, uint32_t entry, Word key) {
  const uint32_t lane = threadIdx.x % kWarp, offset = lane * kWordsOfLane * 32;
  uint32_t* words = sender.table.bits[entry] + lane * kWordsOfLane;
  const Word address = pageOf(key) << kFineShift;
  const Summary part = summarise(words, offset), page = overWarp(part);
  const bool isDense = page.bytes == page.high - page.low;
  if (!isDense && page.runs <= kMostRunsInPage) {
    sendRuns(sender, key, words, address + offset);
  } else if (lane == 0) {
    sender.send(tagOf(key), markOf(key) | (isDense ? 0 : kSparse), address + page.low, page.high - page.low);
  }
  for (uint32_t i = 0; part.bytes && i < kWordsOfLane; i++) words[i] = 0;
  __threadfence();
  __syncwarp();
  if (lane == 0) atomicExch(&sender.table.fineKeys[entry], 0);
}

__device__ void harvestCoarse(const Sender& sender, uint32_t entry, Word key) {
  Table& table = sender.table;
  const uint32_t low = (1u << kCoarseShift) - atomicExch(&table.coarseTails[entry], 0);
  const uint32_t high = atomicExch(&table.coarseHeads[entry], 0);
  sender.send(tagOf(key), markOf(key) | kSparse, (pageOf(key) << kCoarseShift) + low, high - low);
  __threadfence();
  atomicExch(&table.coarseKeys[entry], 0);
}

}  // namespace

extern "C" __global__ void __launch_bounds__(kHarvestThreads)
    memlane_harvest(Table* table, Ring* ring, uint32_t firstTag, uint32_t tags) {
  const Sender sender{*table, *ring};
  const uint32_t thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
  const auto isOurs = [&](Word key) { return tagOf(key) - firstTag < tags; };
  for (uint32_t entry = thread / kWarp; entry < kFinePages; entry += threads / kWarp) {
    const Word key = __shfl_sync(kAllLanes, __ldcg(&table->fineKeys[entry]), 0);
    if (isOurs(key)) harvestFine(sender, entry, key);
  }
  for (uint32_t entry = thread; entry < kCoarsePages; entry += threads) {
    if (const Word key = __ldcg(&table->coarseKeys[entry]); isOurs(key)) harvestCoarse(sender, entry, key);
  }
  for (uint32_t tag = firstTag + thread; tag < firstTag + tags; tag += threads) {
    if (atomicExch(&table->lost[tag], 0)) sender.send(tag, kLost);
  }
  __syncthreads();
  // The last block's run comes after all the others in the ring.
  if (threadIdx.x == 0 && atomicInc(&table->blocksDone[firstTag], gridDim.x - 1) == gridDim.x - 1) {
    sender.send(firstTag, kHarvested);
  }
}
