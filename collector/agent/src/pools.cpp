// Sub-allocators' segments and blocks. The live ones are remembered, so that what a pause kept out of
// the log can be restated, and so that what is in the log is always seen to end.
#include "pools.h"

#include <algorithm>
#include <map>
#include <memory_resource>
#include <unordered_map>
#include <utility>

#include "address_ranges.h"
#include "log/record.h"
#include "session.h"

namespace memlane {
namespace {

struct LiveSegment : Segment {
  bool logged;
  bool dependent;
};

struct LiveBlock : Block {
  bool logged;
  bool freed = false;
};

struct Pools {
  PoolId count = 0;
  bool anyUnlogged = false;
  std::map<Address, LiveSegment> segments;
  std::pmr::unsynchronized_pool_resource nodes;
  std::pmr::unordered_map<Address, LiveBlock> blocks{&nodes};
};

void write(const Segment& segment) {
  Record record(Tag::SegmentAdd);
  record.now().address(segment.address).number(segment.size).device(segment.device).number(segment.pool);
  record.number(segment.stream).number(segment.expandable).number(segment.stack).number(segment.preexisting).write();
}

void write(const Block& block) {
  Record record(Tag::Alloc);
  record.now().address(block.address).size(block.requestedSize).size(block.size).device(block.device);
  record.number(block.pool).number(block.stream).number(block.stack).number(block.preexisting).write();
}

void writeRemoval(Address address, uint64_t size, int device, StackId stack) {
  Record(Tag::SegmentRemove).now().address(address).number(size).device(device).number(stack).write();
}

template <class Live>
void remember(Live& slot, const Live& live) {
  slot = live;
  if (live.logged) return write(live);
  processState<Pools>().anyUnlogged = true;
}

template <class Map>
void restate(Map& everything) {
  for (auto& [address, live] : everything) {
    if (live.logged) continue;
    live.logged = live.preexisting = true;
    write(live);
  }
}

}  // namespace

void restatePools() {
  Pools& pools = processState<Pools>();
  if (!std::exchange(pools.anyUnlogged, false)) return;
  restate(pools.segments);
  restate(pools.blocks);
}

bool overlapsSegment(Address address, uint64_t size) {
  auto& segments = processState<Pools>().segments;
  auto first = firstEndingAfter(segments, address);
  return first != segments.end() && first->first < address + size;
}

bool isBlockStart(Address address) {
  if (!isAttached()) return false;
  Lock lock;
  auto& blocks = processState<Pools>().blocks;
  if (auto block = blocks.find(address); block != blocks.end()) return !block->second.freed;
  DriverMemory memory;
  return findDriverMemory(address, memory) && memory.address == address &&
         memory.registration == Registration::StreamOrdered;
}

PoolId declarePool(Allocator allocator, std::string_view name, bool graphPrivate) {
  if (!isAttached()) return 0;
  Lock lock;
  Record(Tag::Pool).number(allocator).text(name).number(graphPrivate).write();
  return ++processState<Pools>().count;
}

void addSegment(const Segment& segment) {
  if (!isAttached() || !segment.pool) return;
  Lock lock;
  remember(processState<Pools>().segments[segment.address], {segment, isLoggingMemory(), false});
}

void addDependentSegment(const Segment& segment) {
  remember(processState<Pools>().segments[segment.address], {segment, isLoggingMemory(), true});
}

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
  if (allLogged && overlapsSegment(address, size)) writeRemoval(address, size, device, stack);
  Address end = address + size;
  for (auto next = firstEndingAfter(segments, address); next != segments.end() && next->first < end;) {
    LiveSegment whole = next->second;
    next = segments.erase(next);
    Address wholeEnd = whole.address + whole.size;
    Address from = std::max(address, whole.address), to = std::min(end, wholeEnd);
    if (whole.logged && !allLogged) writeRemoval(from, to - from, device, stack);
    for (auto [restStart, restEnd] : {std::pair{whole.address, from}, std::pair{to, wholeEnd}}) {
      if (restStart == restEnd) continue;
      LiveSegment& rest = segments[restStart] = whole;
      rest.address = restStart;
      rest.size = restEnd - restStart;
    }
  }
}

void allocBlock(const Block& block) {
  if (!isAttached() || !block.pool) return;
  Lock lock;
  remember(processState<Pools>().blocks[block.address], {block, isLoggingMemory()});
}

void freeBlock(Address address, int device, bool reusable, StackId stack) {
  if (!isAttached()) return;
  Lock lock;
  auto& blocks = processState<Pools>().blocks;
  auto block = blocks.find(address);
  if (block == blocks.end()) return;
  bool logged = block->second.logged;
  if (logged) Record(Tag::Free).now().address(address).device(device).number(reusable).number(stack).write();
  block->second.freed = true;
  if (reusable || !logged) blocks.erase(block);
}

void blockReusable(Address address, int device) {
  if (!isAttached()) return;
  Lock lock;
  if (processState<Pools>().blocks.erase(address)) Record(Tag::Reusable).now().address(address).device(device).write();
}

void recordStream(Address address, int device, StreamId stream, StackId stack) {
  if (!isRecording() || !stream) return;
  Record(Tag::RecordStream).now().address(address).device(device).number(stream).number(stack).write();
}

void outOfMemory(int device, uint64_t size, uint64_t deviceFreeBytes, PoolId pool, StreamId stream, StackId stack) {
  if (!isRecording()) return;
  Record record(Tag::Oom);
  record.now().device(device).number(size).size(deviceFreeBytes).number(pool).number(stream).number(stack).write();
}

void allocatorSettings(std::string_view conf) {
  if (isAttached()) Record(Tag::Settings).text(conf).write();
}

}  // namespace memlane
