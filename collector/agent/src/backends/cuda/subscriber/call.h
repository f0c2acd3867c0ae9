#pragma once

#include <cuda.h>

#include <string_view>

#include "core/recorder.h"

namespace memlane {

// One call of the driver's API, as its handler sees it.
struct Call {
  // Without suffixes for version and default stream.
  std::string_view name;
  CUcontext context;
  // Not yet known on entry.
  CUresult result;
  bool entering;
  // In the _ptsz and _ptds variants a null stream is the thread's own.
  bool perThread;
  const char* kernelName;

  bool succeeded() const { return !entering && result == CUDA_SUCCESS; }

  CUstream explicitStream(CUstream handle) const {
    return handle ? handle : perThread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  }
};

// For a call, or a part of one, that the agent cannot follow.
inline void noteUnread(std::string_view what) {
  noteBlindSpot(BlindSpot::UnreadCall, "What " + std::string(what) + " accesses or orders was not checked.");
}

inline Address addressOf(const void* pointer) { return reinterpret_cast<Address>(pointer); }

}  // namespace memlane
