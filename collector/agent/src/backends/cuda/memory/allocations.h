// Handlers for the calls that acquire and release memory.
#pragma once

#include "backends/cuda/graphs/node_versions.h"
#include "backends/cuda/memory/driver_memory.h"

namespace memlane {

// These three also see failures, and report a lack of memory.
void onAllocate(const Call& call, Registration registration, Address address, uint64_t size);
void onAllocateAsync(const Call& call, Address address, uint64_t size, CUmemoryPool pool, CUstream stream);
void onPhysicalAllocate(const Call& call, const CUmemGenericAllocationHandle* handle, uint64_t size,
                        const CUmemAllocationProp* properties);

void onMap(const Call& call, Address address, uint64_t size, CUmemGenericAllocationHandle handle, uint64_t offset);
// Memory from another process, whose size the call does not give.
void onImport(const Call& call, Registration registration, Address address, uint64_t key);
void onPoolKnown(CUmemoryPool pool, const CUmemLocation& location, CUmemAllocationType type);
void onDevicePoolKnown(CUmemoryPool pool, CUdevice device);
// A second address leads to the same bytes.
void noteAlias();

// Called on entry and on exit.
void onRelease(const Call& call, ReleaseMethod method, Address address, uint64_t size = kUnknownSize);
void onReleaseAsync(const Call& call, Address address, CUstream stream);

// Null unless the driver says that the node allocates or frees.
Node readMemoryNode(CUgraphNode handle);

[[gnu::cold]] void onContextDestroyed(CUcontext context);

}  // namespace memlane
