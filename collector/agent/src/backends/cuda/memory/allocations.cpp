#include "backends/cuda/memory/allocations.h"

#include <map>

#include "backends/cuda/calling_framework.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/memory/sharing.h"
#include "backends/cuda/ordering/ordering.h"
#include "backends/cuda/work/kernel_table.h"
#include "core/host/in_flight.h"
#include "core/log/records.generated.h"

namespace memlane {
namespace {

struct PoolDevices : std::map<CUmemoryPool, int> {};

void reportIfOutOfMemory(const Call& call, int device, uint64_t size, StreamId stream) {
  if (call.result != CUDA_ERROR_OUT_OF_MEMORY) return;
  size_t freeBytes = 0, totalBytes = 0;
  bool known = device == contextOf(call.context).device && driver().cuMemGetInfo(&freeBytes, &totalBytes);
  outOfMemory(device, size, known ? freeBytes : kUnknownSize, 0, stream, currentStack());
}

void acquireNow(const Call& call, DriverMemory memory, StreamId stream = kNoStream,
                CUmemGenericAllocationHandle physical = 0) {
  if (!memory.address || !memory.size) return;
  memory.stack = currentStack();
  Acquisition acquisition{memory,  call.name, contextOf(call.context).id, stream, opaqueOwnerOf(memory.registration),
                          physical};
  {
    Lock lock;
    acquire(acquisition);
  }
  if (memory.device == kHost) host::onPinned(memory);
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
    return allocNode(p.dptr, p.bytesize, deviceAt(p.poolProps.location));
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
  int device = stream.context.device;
  {
    Lock lock;
    PoolDevices& pools = processState<PoolDevices>();
    if (auto known = pools.find(pool); known != pools.end()) device = known->second;
  }
  reportIfOutOfMemory(call, device, size, stream.id);
  if (call.succeeded()) acquireNow(call, {address, size, device, Registration::StreamOrdered}, stream.id);
}

void onPhysicalAllocate(const Call& call, const CUmemGenericAllocationHandle* handle, uint64_t size,
                        const CUmemAllocationProp* properties) {
  if (call.succeeded()) onPhysicalCreated(*handle);
  if (properties) reportIfOutOfMemory(call, deviceAt(properties->location), size, kNoStream);
}

void onMap(const Call& call, Address address, uint64_t size, CUmemGenericAllocationHandle handle, uint64_t offset) {
  CUmemAllocationProp properties{};
  bool known = driver().cuMemGetAllocationPropertiesFromHandle(&properties, handle);
  int device = known ? deviceAt(properties.location) : contextOf(call.context).device;
  acquireNow(call, {address, size, device, Registration::Virtual}, kNoStream, handle);
  onPhysicalMapped(handle, address, offset);
}

void onImport(const Call& call, Registration registration, Address address, uint64_t key) {
  CUdeviceptr base = address;
  size_t size = 1;
  driver().cuMemGetAddressRange(&base, &size, address);
  acquireNow(call, {address, size - (address - base), contextOf(call.context).device, registration});
  onShared(ShareDirection::Import, address, key);
}

void onPoolKnown(CUmemoryPool pool, int device) {
  Lock lock;
  processState<PoolDevices>()[pool] = device;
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
  writeHostSync(scopeOf(context), "cuCtxDestroy", stack);
  releaseContextMemory(context.id, stack);
  records::destroy(Destroyed::Context, context.id);
}

}  // namespace memlane
