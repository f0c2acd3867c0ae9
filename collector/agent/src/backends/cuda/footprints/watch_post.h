// What a context needs for watching kernels: the table that they mark, and the kernel that harvests it.
#pragma once

#include <cuda.h>

#include "backends/cuda/footprints/inbox.h"

namespace memlane::footprints {

struct WatchPost {
  CUdeviceptr table = 0;
  CUdeviceptr ring = 0;
  CUfunction harvester = nullptr;
  Inbox* inbox = nullptr;

  // False if it could not be queued.
  bool harvest(CUstream stream, uint32_t firstTag, uint32_t tags) const;
};

// For the current context, made at the first call. Null if that failed. Not under the Lock.
const WatchPost* watchPostOf(CUcontext context);
void forgetWatchPost(CUcontext context);

}  // namespace memlane::footprints
