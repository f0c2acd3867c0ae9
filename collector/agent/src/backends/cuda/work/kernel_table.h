// What is known about each kernel, learnt at its first launch.
#pragma once

#include <cuda.h>

#include "core/recorder.h"

namespace memlane {

// The aligned words of one parameter that could hold an address.
struct WordRun {
  uint16_t parameter;
  uint16_t parameterOffset;
  uint16_t start;
  uint16_t end;
  Mode mode;
  Evidence evidence;
};

// Aligned, so that what a launch needs shares one cache line.
struct alignas(64) KnownKernel : Kernel {
  StringId nameId = 0;
  uint16_t parameterBytes = 0;
  bool isCollective = false;
  std::vector<WordRun> wordRuns;
};

// `function` may be a CUkernel, as in a launch, and `name` may be null. Not under the Lock.
const KnownKernel& kernelOf(CUfunction function, const char* name);
// Null for a new handle. Otherwise it starts bringing what a launch needs into the processor's cache.
const KnownKernel* fetchKernel(CUfunction function);
// Unloading code lets the driver reuse its handles.
[[gnu::cold]] void forgetKernelHandles();

}  // namespace memlane
