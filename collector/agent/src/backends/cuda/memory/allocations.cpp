#include "backends/cuda/memory/allocations.h"

#include <map>

#include "backends/cuda/calling_framework.h"
#include "backends/cuda/card/card.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/memory/arrays.h"
#include "backends/cuda/memory/sharing.h"
#include "backends/cuda/ordering/ordering.h"
#include "backends/cuda/work/kernel_table.h"
#include "core/host/in_flight.h"
#include "core/log/records.generated.h"

namespace memlane {
namespace {

// From CUDA 13.0 and 13.4.
constexpr int kManagedAllocation = 2, kLocalityDomain = 6;

// Where memory lies. Without a device, it counts on that of whoever asks for it.
struct Home {
  std::optional<int> device;
  bool isManaged = false;
};

struct PoolHomes : std::map<CUmemoryPool, Home> {};

// For managed memory the location is only a preference, and the host's is not pinned.
Home homeOf(const CUmemLocation& location, CUmemAllocationType type) {
  const bool isManaged = type == kManagedAllocation;
  switch (static_cast<int>(location.type)) {
    case CU_MEM_LOCATION_TYPE_DEVICE:
      return {location.id, isManaged};
    case kLocalityDomain:
      return {location.id & UINT8_MAX, isManaged};
    case CU_MEM_LOCATION_TYPE_HOST:
    case CU_MEM_LOCATION_TYPE_HOST_NUMA:
    case CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT:
      if (!isManaged) return {kHost};
  }
  return {std::nullopt, isManaged};
}

int deviceOf(const Call& call, const CUmemAllocationProp& properties) {
  return homeOf(properties.location, properties.type).device.value_or(contextOf(call.context).device);
}

void reportIfOutOfMemory(const Call& call, int device, uint64_t size, StreamId stream) {
  if (call.result != CUDA_ERROR_OUT_OF_MEMORY) return;
  size_t freeBytes = 0, totalBytes = 0;
  bool known = device == contextOf(call.context).device && driver().cuMemGetInfo(&freeBytes, &totalBytes);
  readCard(device, CardOccasion::Failure);
  outOfMemory(device, size, known ? freeBytes : kUnknownSize, 0, stream, currentStack());
}

void acquireNow(const Call& call, DriverMemory memory, StreamId stream = kNoStream, Physical physical = {}) {
  if (!memory.address || !memory.size) return;
  memory.stack = currentStack();
  const std::string_view owner = opaqueOwnerOf(memory.registration);
  const ContextId context = contextOf(call.context).owner();
  const std::string_view library = physical.borrowed ? "" : libraryOf(memory);
  Acquisition acquisition{memory, call.name, context, stream, owner, physical.id, physical.borrowed, library};
  acquisition.preallocation = stream && frameworks::isPreallocation(memory.size, stream);
  const PoolId pool = frameworks::growingPool(memory.device);
  {
    Lock lock;
    acquire(acquisition);
    // At once, or the whole of it would count as allocated until its first block.
    if (pool) claimDriverMemory(memory.address, memory.size, pool, stream);
  }
  if (memory.device == kHost) host::onPinned(memory);
  readCard(memory.device, CardOccasion::Growth);
}

void announce(const Call& call, Release release) {
  release.context = contextOf(call.context).id;
  release.stack = currentStack();
  Lock lock;
  beginRelease(release);
}

void conclude(const Call& call) {
  const char* error = "";
  if (!call.succeeded() && !driver().cuGetErrorName(call.result, &error)) error = "CUDA_ERROR_UNKNOWN";
  Lock lock;
  finishRelease(error);
}

void describeCaptured(CUgraphNode handle) {
  if (Node node = readMemoryNode(handle)) setNode(handle, node);
}

}  // namespace

Node readMemoryNode(CUgraphNode handle) {
  const CUgraphNodeType type = typeOf(handle);
  if (CUDA_MEM_ALLOC_NODE_PARAMS p{};
      type == CU_GRAPH_NODE_TYPE_MEM_ALLOC && driver().cuGraphMemAllocNodeGetParams(handle, &p)) {
    CUdevice current = 0;
    driver().cuCtxGetDevice(&current);
    return allocNode(p.dptr, p.bytesize, homeOf(p.poolProps.location, p.poolProps.allocType).device.value_or(current));
  }
  if (CUdeviceptr address;
      type == CU_GRAPH_NODE_TYPE_MEM_FREE && driver().cuGraphMemFreeNodeGetParams(handle, &address)) {
    return freeNode(address);
  }
  return nullptr;
}

void onAllocate(const Call& call, Registration registration, Address address, uint64_t size) {
  bool onHost = registration == Registration::HostAllocated || registration == Registration::HostRegistered;
  int device = onHost ? kHost : contextOf(call.context).device;
  reportIfOutOfMemory(call, device, size, kNoStream);
  if (call.succeeded()) acquireNow(call, {address, size, device, registration});
}

void onAllocateAsync(const Call& call, Address address, uint64_t size, CUmemoryPool pool, CUstream handle) {
  if (!call.succeeded() && call.result != CUDA_ERROR_OUT_OF_MEMORY) return;
  if (Capture capture = captureOf(call, handle); capture.active) {
    if (call.succeeded() && size && capture.lastNode) describeCaptured(capture.lastNode);
    return;
  }
  StreamInfo stream = streamOf(call, handle);
  Home home;
  if (Lock lock; pool) home = processState<PoolHomes>()[pool];
  const int device = home.device.value_or(stream.context.device);
  reportIfOutOfMemory(call, device, size, stream.id);
  if (!call.succeeded()) return;
  acquireNow(call, {address, size, device, Registration::StreamOrdered, kNoStack, home.isManaged}, stream.id);
}

void onPhysicalAllocate(const Call& call, const CUmemGenericAllocationHandle* handle, uint64_t size,
                        const CUmemAllocationProp* properties) {
  if (call.succeeded()) onPhysicalCreated(*handle);
  if (properties) reportIfOutOfMemory(call, deviceOf(call, *properties), size, kNoStream);
}

void onMap(const Call& call, Address address, uint64_t size, CUmemGenericAllocationHandle handle, uint64_t offset) {
  CUmemAllocationProp properties{};
  driver().cuMemGetAllocationPropertiesFromHandle(&properties, handle);
  const Physical physical = physicalOf(handle);
  if (physical.isMapped) noteAlias();
  acquireNow(call, {address, size, deviceOf(call, properties), Registration::Virtual}, kNoStream, physical);
  onPhysicalMapped(handle, address, offset);
}

void onImport(const Call& call, Registration registration, Address address, uint64_t key) {
  CUdeviceptr base = address;
  size_t size = 1;
  driver().cuMemGetAddressRange(&base, &size, address);
  const Physical borrowed{0, true, false};
  acquireNow(call, {address, size - (address - base), contextOf(call.context).device, registration}, kNoStream,
             borrowed);
  onShared(ShareDirection::Import, address, key);
}

void onPoolKnown(CUmemoryPool pool, const CUmemLocation& location, CUmemAllocationType type) {
  Lock lock;
  processState<PoolHomes>()[pool] = homeOf(location, type);
}

void onDevicePoolKnown(CUmemoryPool pool, CUdevice device) {
  Lock lock;
  processState<PoolHomes>()[pool] = {device};
}

// NCCL uses the addresses that it adds only inside its collectives, whose buffers are known.
void noteAlias() {
  if (callerIsNccl()) return;
  noteBlindSpot(BlindSpot::UnreadCall,
                "Two addresses lead to the same memory. Accesses through one were not compared with the other's.");
}

void onRelease(const Call& call, ReleaseMethod method, Address address, uint64_t size) {
  if (!address) return;
  if (!call.entering) return conclude(call);
  announce(call, {address, size, method, call.name, 0, kNoStream, kNoStack});
}

void onReleaseAsync(const Call& call, Address address, CUstream stream) {
  if (!address) return;
  Capture capture = captureOf(call, stream);
  if (!call.entering) {
    conclude(call);
    if (call.succeeded() && capture.lastNode) describeCaptured(capture.lastNode);
  } else if (!capture.active) {
    announce(call,
             {address, kUnknownSize, ReleaseMethod::FreeAsync, call.name, 0, streamOf(call, stream).id, kNoStack});
  }
}

void onContextDestroyed(CUcontext handle) {
  StackId stack = currentStack();
  Lock lock;
  forgetKernelHandles();
  ContextInfo context = forgetContext(handle);
  forgetStreamsOf(context.id);
  if (!context.id) return;
  if (!context.parent) writeHostSync(scopeOf(context), "cuCtxDestroy", stack);
  destroyArraysOf(context.id, stack);
  releaseContextMemory(context.id, stack);
  records::destroy(Destroyed::Context, context.id);
}

}  // namespace memlane
