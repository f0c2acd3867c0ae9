// Hooks on PyTorch's allocators. Each may be called again; it acts once, when its library is loaded.
#pragma once

namespace memlane::torch {

// Must precede the allocator's init(), or blocks are seen only through the profiler's report.
void hookDeviceAllocator();

void hookPinnedAllocator();

}  // namespace memlane::torch
