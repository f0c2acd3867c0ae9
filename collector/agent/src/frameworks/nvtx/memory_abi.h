// The layout of NVTX's memory extension, whose own header is missing from CUDA 12 toolkits.
#pragma once

#include "frameworks/nvtx/messages.h"

namespace memlane::nvtx {

constexpr uint16_t kMemoryModule = 1;
constexpr uint32_t kVirtualAddresses = 1;
constexpr uint32_t kLayoutHeap = 2;

enum Slot { HeapRegister, HeapUnregister, HeapReset, RegionsRegister, RegionsResize, RegionsUnregister, SlotCount };

struct ModuleSegment {
  size_t id;
  size_t slotCount;
  intptr_t* slots;
};

struct ModuleInfo {
  uint16_t nvtxVersion, structSize, moduleId, compatId;
  size_t segmentCount;
  ModuleSegment* segments;
};

struct Range {
  size_t size;
  uintptr_t address;
};

struct HeapDescription {
  uint16_t compatId, structSize;
  uint32_t reserved, usage, type;
  size_t rangeBytes;
  const Range* range;
  uint32_t category;
  int32_t messageType;
  nvtxMessageValue_t message;
};

struct Array {
  size_t count;
  size_t stride;
  const char* elements;

  template <class Element>
  const Element& at(size_t index) const {
    return *reinterpret_cast<const Element*>(elements + index * stride);
  }
};

struct Registration {
  uint16_t compatId, structSize;
  uint32_t type;
  uintptr_t heap;
  Array ranges;
  uintptr_t* handles;
};

// Resizing lists ranges; unregistering lists pointers or handles.
struct Batch {
  uint16_t compatId, structSize;
  uint32_t type;
  Array items;
};

}  // namespace memlane::nvtx
