// The caching allocator tells of a block twice, under one lock and on one thread: its trace tracker gives
// the requested size, stream and pool, and then its report to the profiler gives the rounded size.
// The report needs no layout, so it serves alone where the tracker is not attached or was silent.
#include <dlfcn.h>

#include <atomic>
#include <functional>

#include "core/recorder.h"
#include "core/shared_state.h"
#include "frameworks/torch/abi.h"
#include "frameworks/torch/holders/holders.h"
#include "frameworks/torch/library.h"
#include "frameworks/torch/memory/allocators.h"
#include "frameworks/torch/memory/pools.h"
#include "frameworks/torch/memory/settings.h"
#include "frameworks/torch/operators/operators.h"
#include "frameworks/torch/virtual_methods.h"

namespace memlane::torch {
namespace {

using abi::TraceEntry;
using Tracker = std::function<void(const TraceEntry&)>;

// The allocator's own methods.
struct {
  void (*init)(void* allocator, int devices);
  void (*attachTracker)(void* allocator, Tracker tracker);
  void (*recordStream)(void* allocator, const abi::DataPtr* block, abi::Stream stream);
  void (*setMemoryFraction)(void* allocator, double fraction, int8_t device);
  void (*createPool)(void* allocator, int8_t device, abi::MempoolId mempool, void* userAllocator);
  abi::DataPtr (*allocate)(void* allocator, size_t size);
} original;

abi::Stream (*currentStream)(int8_t device);
void* (*streamHandle)(const abi::Stream* stream);

bool tracesMempools = false;
std::atomic<bool> tracking{false};
// cudaMallocAsync and pluggable allocators keep no blocks of their own.
std::atomic<bool> hasBlocks{true};

// What the tracker last said on this thread.
struct Traced {
  Address address;
  uint64_t requestedSize;
  void* stream;
  PoolId pool;
  bool freeCompleted;
};
thread_local Traced traced;

PoolId poolOf(const TraceEntry& entry) {
  return tracesMempools ? torch::poolOf(entry.mempool) : inferPool(entry.address, entry.stream);
}

[[gnu::cold, gnu::noinline]] void onSegmentOrFailure(const TraceEntry& entry) {
  switch (entry.action) {
    case TraceEntry::SegmentAlloc:
    case TraceEntry::SegmentMap:
      addSegment({entry.address, entry.size, entry.device, poolOf(entry), streamId(entry.stream, entry.device),
                  entry.action == TraceEntry::SegmentMap, allocationStack()});
      break;
    case TraceEntry::SegmentFree:
    case TraceEntry::SegmentUnmap:
      removeSegment(entry.address, entry.size, entry.device, allocationStack());
      break;
    case TraceEntry::Oom:
      // For this action, `address` holds the device's free bytes.
      outOfMemory(entry.device, entry.size, entry.address, poolOf(entry), streamId(entry.stream, entry.device),
                  allocationStack());
      onFailedRequest(entry.device);
      break;
    default:
      break;
  }
}

[[gnu::hot]] void onTrace(const TraceEntry& entry) {
  if (!isAttached()) return;
  if (entry.action == TraceEntry::FreeCompleted) {
    if (traced.address != entry.address) return blockReusable(entry.address, entry.device);
    traced.freeCompleted = true;
    return;
  }
  if (entry.action != TraceEntry::Alloc && entry.action != TraceEntry::FreeRequested) return onSegmentOrFailure(entry);
  expectBlock(entry.address);
  traced = {entry.address, entry.size, entry.stream, entry.action == TraceEntry::Alloc ? poolOf(entry) : 0, false};
}

void* currentStreamHandle(int8_t device) {
  if (!currentStream || !streamHandle) return nullptr;
  const abi::Stream stream = currentStream(device);
  return streamHandle(&stream);
}

[[gnu::noinline]] void reportUntraced(Address address, int64_t change, int8_t device) {
  static const bool noted = [] {
    note(NoteKind::Notice,
         "This build of PyTorch shows its blocks only through its profiler hook: requested sizes, record_stream calls "
         "and the moment when a freed block becomes reusable are unknown.");
    return true;
  }();
  static_cast<void>(noted);
  if (change < 0) return freeBlock(address, device, true, allocationStack());
  void* handle = currentStreamHandle(device);
  const auto size = static_cast<uint64_t>(change);
  const PoolId pool = inferPool(address, handle);
  const StreamId stream = streamId(handle, device);
  claimDriverMemory(address, size, pool, stream);
  allocBlock({address, kUnknownSize, size, device, pool, stream, allocationStack()});
  noteFreshBlock({address, size, /*exact=*/false, /*freeIsSeen=*/true});
}

[[gnu::hot, gnu::noinline]] void onReport(Address address, int64_t change, int8_t device) {
  const Traced told = traced;
  traced.address = 0;
  if (change < 0) noteFreedBlock(address);
  if (change <= -static_cast<int64_t>(kLargeBlockBytes)) removeLargeBlock(address);
  if (MEMLANE_RARELY(told.address != address)) return reportUntraced(address, change, device);
  if (change < 0) return freeBlock(address, device, told.freeCompleted, allocationStack());
  const auto size = static_cast<uint64_t>(change);
  const StackId stack = allocationStack();
  allocBlock({address, told.requestedSize, size, device, told.pool, streamId(told.stream, device), stack});
  if (size >= kLargeBlockBytes) onLargeBlock({address, size, device, stack});
  noteFreshBlock({address, told.requestedSize, /*exact=*/true, /*freeIsSeen=*/true});
}

[[gnu::noinline]] void attachTracker(void* allocator) {
  if (!tracking.exchange(true)) original.attachTracker(allocator, onTrace);
}

void init(void* allocator, int devices) {
  original.init(allocator, devices);
  attachTracker(allocator);
}

void recordStream(void* allocator, const abi::DataPtr* block, abi::Stream stream) {
  original.recordStream(allocator, block, stream);
  if (!block->data || !isRecording()) return;
  memlane::recordStream(reinterpret_cast<Address>(block->data), block->device.index,
                        streamId(streamHandle(&stream), stream.device.index), allocationStack());
}

void setMemoryFraction(void* allocator, double fraction, int8_t device) {
  original.setMemoryFraction(allocator, fraction, device);
  torch::setMemoryFraction(device, fraction);
}

void createPool(void* allocator, int8_t device, abi::MempoolId mempool, void* userAllocator) {
  original.createPool(allocator, device, mempool, userAllocator);
  markUserPool(mempool);
}

abi::DataPtr allocateFromOtherBackend(void* allocator, size_t size) {
  const abi::DataPtr block = original.allocate(allocator, size);
  if (block.data) noteFreshBlock({reinterpret_cast<Address>(block.data), size, /*exact=*/true, /*freeIsSeen=*/false});
  return block;
}

}  // namespace

void hookDeviceAllocator() {
  static std::atomic<bool> hooked{false};
  constexpr const char* kAllocator = "_ZN3c104cuda20CUDACachingAllocator9allocatorE";
  // An executable that links against libtorch may hold the variable's only live copy.
  auto* allocator = static_cast<void**>(dlsym(RTLD_DEFAULT, kAllocator));
  if (!(allocator || lookUp(allocator, kC10Cuda, kAllocator)) || !*allocator || hooked.exchange(true)) return;
  lookUp(currentStream, kC10Cuda, "_ZN3c104cuda20getCurrentCUDAStreamEa");
  lookUp(streamHandle, kC10Cuda, "_ZNK3c104cuda10CUDAStream6streamEv");
  startReportingSettings();
  hasBlocks = typeNameOf(*allocator).find("NativeCachingAllocator") != std::string_view::npos;
  if (!abi::isVerified(version()) || !streamHandle) return;

  tracesMempools = abi::tracesMempools(version());
  VirtualMethods methods(*allocator);
  if (!hasBlocks) return methods.replace(abi::kAllocateSlot, &allocateFromOtherBackend, original.allocate);
  methods.readNames();
  const int attach = methods.find("27attachAllocatorTraceTrackerESt8functionIFvRK");
  if (attach < 0) return;
  original.attachTracker = methods.at<decltype(original.attachTracker)>(attach);
  methods.replace(methods.find("4initEi"), &init, original.init);
  methods.replace(methods.find("12recordStreamERKNS_7DataPtrENS0_10CUDAStreamE"), &recordStream, original.recordStream);
  methods.replace(methods.find("17setMemoryFractionEda"), &setMemoryFraction, original.setMemoryFraction);
  for (const char* signature : {"18createOrIncrefPoolEaSt4pairIyyEPNS1_13CUDAAllocatorE",
                                "18createOrIncrefPoolEaSt4pairIyyESt10shared_ptrINS1_13CUDAAllocatorEE"}) {
    methods.replace(methods.find(signature), &createPool, original.createPool);
  }
}

// c10::reportMemoryUsageToProfiler(void*, int64_t, size_t, size_t, Device)
extern "C" [[gnu::hot]] MEMLANE_EXPORT void _ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE(
    void* block, int64_t change, size_t allocated, size_t reserved, abi::Device device) {
  if (device.type == abi::kCuda && hasBlocks && isAttached()) {
    onReport(reinterpret_cast<Address>(block), change, device.index);
  }
  MEMLANE_ORIGINAL(_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE, kC10)
  (block, change, allocated, reserved, device);
}

// c10::reportOutOfMemoryToProfiler(int64_t, size_t, size_t, Device)
extern "C" MEMLANE_EXPORT void _ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE(int64_t size, size_t allocated,
                                                                                   size_t reserved,
                                                                                   abi::Device device) {
  if (device.type == abi::kCuda && !tracking && isAttached()) {
    outOfMemory(device.index, size, kUnknownSize, torch::poolOf(abi::MempoolId{}),
                streamId(currentStreamHandle(device.index), device.index), allocationStack());
  }
  MEMLANE_ORIGINAL(_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE, kC10)(size, allocated, reserved, device);
}

}  // namespace memlane::torch
