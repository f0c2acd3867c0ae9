// Handlers for the calls that share memory with other processes.
#pragma once

#include "backends/cuda/memory/driver_memory.h"

namespace memlane {

uint64_t keyOfBytes(const void* bytes, size_t count);

// Equal for the exporter and the importer, which is handed the same bytes.
template <class Handle>
uint64_t keyOf(const Handle& handle) {
  return keyOfBytes(&handle, sizeof handle);
}

// 0 for a file descriptor, whose number differs between processes.
uint64_t keyOfShareable(const void* handle, CUmemAllocationHandleType type);

// The allocation that holds `address`.
void onShared(ShareDirection direction, Address address, uint64_t key);

struct Physical {
  // Unlike the handle's value, it is never reused.
  uint32_t id;
  // It is another process's, or a multicast object.
  bool borrowed;
  bool isMapped;
};

// Physical memory is shared wherever it is mapped, now or later.
void onPhysicalCreated(CUmemGenericAllocationHandle handle, bool borrowed = false);
void onPhysicalShared(ShareDirection direction, CUmemGenericAllocationHandle handle, uint64_t key);
Physical physicalOf(CUmemGenericAllocationHandle handle);
void onPhysicalMapped(CUmemGenericAllocationHandle handle, Address address, uint64_t offset);

}  // namespace memlane
