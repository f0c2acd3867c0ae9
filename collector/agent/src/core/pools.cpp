// Sub-allocators' segments and blocks. The live ones are remembered, so that what a pause kept out of
// the log can be restated, and so that what is in the log is always seen to end.
#include "core/pools.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "core/address_ranges.h"
#include "core/backend.h"
#include "core/flat_map.h"
#include "core/host/in_flight.h"
#include "core/log/records.generated.h"

namespace memlane {
namespace {

struct LiveSegment : Segment {
  bool logged;
  bool dependent;
};

enum class BlockState : uint8_t { Logged, Unlogged, AwaitingReuse };

struct Pools {
  FlatMap<BlockState> blocks;
  PoolId count = 0;
  bool anyUnloggedSegment = false;
  std::map<Address, LiveSegment> segments;
  std::unordered_map<Address, Block> unloggedBlocks;
};

void write(const Segment& segment) {
  auto registration = segment.expandable ? SegmentRegistration::Virtual : SegmentRegistration::None;
  records::segmentAdd(segment.address, segment.size, segment.device, segment.pool, segment.stream, registration,
                      segment.stack, segment.preexisting);
}

[[gnu::hot]] void write(const Block& block) {
  records::alloc(block.address, block.requestedSize, block.size, block.device, block.pool, block.stream, block.stack,
                 block.preexisting);
}

void remember(const LiveSegment& segment) {
  Pools& pools = processState<Pools>();
  pools.segments[segment.address] = segment;
  if (segment.logged) return write(segment);
  pools.anyUnloggedSegment = true;
}

[[gnu::noinline]] void rememberUnlogged(const Block& block) {
  Pools& pools = processState<Pools>();
  pools.blocks.put(block.address, BlockState::Unlogged);
  pools.unloggedBlocks[block.address] = block;
}

[[gnu::noinline]] void forgetUnlogged(Address address) {
  Pools& pools = processState<Pools>();
  pools.blocks.erase(address);
  pools.unloggedBlocks.erase(address);
}

}  // namespace

bool isLoggingMemory() { return isRecording() || backend::isCapturing(); }

void restatePools() {
  Pools& pools = processState<Pools>();
  if (std::exchange(pools.anyUnloggedSegment, false)) {
    for (auto& [address, segment] : pools.segments) {
      if (segment.logged) continue;
      segment.logged = segment.preexisting = true;
      write(segment);
    }
  }
  for (auto& [address, block] : std::exchange(pools.unloggedBlocks, {})) {
    block.preexisting = true;
    pools.blocks.put(address, BlockState::Logged);
    write(block);
  }
}

bool overlapsSegment(Address address, uint64_t size) {
  auto& segments = processState<Pools>().segments;
  auto first = firstEndingAfter(segments, address);
  return first != segments.end() && first->first < address + size;
}

bool isBlockStart(Address address) {
  if (!isAttached()) return false;
  Lock lock;
  if (const BlockState* state = processState<Pools>().blocks.find(address)) return *state != BlockState::AwaitingReuse;
  DriverMemory memory;
  return findDriverMemory(address, memory) && memory.address == address &&
         memory.registration == Registration::StreamOrdered;
}

PoolId declarePool(Allocator allocator, std::string_view name, bool graphPrivate) {
  if (!isAttached()) return 0;
  Lock lock;
  PoolId pool = ++processState<Pools>().count;
  records::pool(pool, allocator, name, graphPrivate);
  return pool;
}

void addSegment(const Segment& segment) {
  if (!isAttached() || !segment.pool) return;
  Lock lock;
  remember({segment, isLoggingMemory(), false});
}

void addDependentSegment(const Segment& segment) { remember({segment, isLoggingMemory(), true}); }

void removeDependentSegments(Address address, uint64_t size, StackId stack) {
  auto& segments = processState<Pools>().segments;
  for (auto next = segments.lower_bound(address); next != segments.end() && next->first < address + size;) {
    LiveSegment segment = (next++)->second;
    if (segment.dependent) removeSegment(segment.address, segment.size, segment.device, stack);
  }
}

void claimDriverMemory(Address address, uint64_t size, PoolId pool, StreamId stream) {
  if (!isAttached() || !pool) return;
  Lock lock;
  DriverMemory memory;
  for (Address next = address; next < address + size && findDriverMemory(next, memory);) {
    if (!overlapsSegment(memory.address, memory.size)) {
      bool expandable = memory.registration == Registration::Virtual;
      addDependentSegment({memory.address, memory.size, memory.device, pool, stream, expandable, memory.stack});
    }
    next = memory.address + memory.size;
  }
}

void removeSegment(Address address, uint64_t size, int device, StackId stack) {
  if (!isAttached()) return;
  Lock lock;
  auto& segments = processState<Pools>().segments;
  bool allLogged = isLoggingMemory();
  if (allLogged && overlapsSegment(address, size)) records::segmentRemove(address, size, device, stack);
  Address end = address + size;
  for (auto next = firstEndingAfter(segments, address); next != segments.end() && next->first < end;) {
    LiveSegment whole = next->second;
    next = segments.erase(next);
    Address wholeEnd = whole.address + whole.size;
    Address from = std::max(address, whole.address), to = std::min(end, wholeEnd);
    if (whole.logged && !allLogged) records::segmentRemove(from, to - from, device, stack);
    for (auto [restStart, restEnd] : {std::pair{whole.address, from}, std::pair{to, wholeEnd}}) {
      if (restStart == restEnd) continue;
      LiveSegment& rest = segments[restStart] = whole;
      rest.address = restStart;
      rest.size = restEnd - restStart;
    }
  }
}

void expectBlock(Address address) { processState<Pools>().blocks.prefetch(address); }

[[gnu::hot]] void allocBlock(const Block& block) {
  if (!isAttached() || !block.pool || !block.address) return;
  Lock lock;
  if (MEMLANE_RARELY(!isLoggingMemory())) return rememberUnlogged(block);
  write(block);
  processState<Pools>().blocks.put(block.address, BlockState::Logged);
}

[[gnu::hot]] void freeBlock(Address address, int device, bool reusable, StackId stack) {
  if (!isAttached()) return;
  if (MEMLANE_RARELY(device == kHost)) host::catchUp();
  Lock lock;
  auto& blocks = processState<Pools>().blocks;
  BlockState* state = blocks.find(address);
  if (!state) return;
  if (MEMLANE_RARELY(*state == BlockState::Unlogged)) return forgetUnlogged(address);
  records::free(address, device, reusable, stack);
  *state = BlockState::AwaitingReuse;
  if (reusable) blocks.erase(address);
}

void blockReusable(Address address, int device) {
  if (!isAttached()) return;
  Lock lock;
  if (processState<Pools>().blocks.erase(address)) records::reusable(address, device);
}

void recordStream(Address address, int device, StreamId stream, StackId stack) {
  if (!isRecording() || !stream) return;
  records::recordStream(address, device, stream, stack);
}

void outOfMemory(int device, uint64_t size, uint64_t deviceFreeBytes, PoolId pool, StreamId stream, StackId stack) {
  if (pool) backend::onPoolFailure(device);
  if (isRecording()) records::oom(device, size, deviceFreeBytes, pool, stream, stack);
}

void reportHolders(int device, const std::vector<Holder>& holders) {
  if (isRecording() && !holders.empty()) records::holders(device, holders);
}

void allocatorSettings(std::string_view conf) {
  if (isAttached()) records::settings(conf);
}

void allocatorSettings(std::string_view conf, int device) {
  if (isAttached()) records::deviceSettings(conf, device);
}

}  // namespace memlane
