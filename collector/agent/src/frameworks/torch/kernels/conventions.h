// How PyTorch's own kernels are handed their tensors. Both families pass pointers in structs whose unused
// parts hold whatever was on the stack before.
#pragma once

#include <vector>

#include "core/recorder.h"

namespace memlane::torch {

// What a convention shows about an access.
struct Slot {
  enum class Role : uint8_t { Unknown, Stale, InUse, Elementwise, Chunks };
  Role role = Role::Unknown;
  // An elementwise launch iterates over `count` elements. Otherwise these are the tensor's own, in this launch.
  uint64_t firstElement = 0;
  uint64_t count = 0;
};

// The value for Kernel::convention; 0 for any other kernel.
uint32_t conventionOf(const Kernel& kernel);

// Most of multi_tensor_apply's 4 KiB are leftovers from its last launch.
void findUsedSlots(const Work& work, UsedParts& parts);

// Fills `slots`, one for each access, and marks the accesses in use. Where the bytes contradict the
// convention, every slot stays unknown.
void applyConvention(Work& work, std::vector<Slot>& slots);

}  // namespace memlane::torch
