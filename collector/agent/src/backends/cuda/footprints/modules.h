// Which of the program's modules are patched. Patching costs time once, and then slows every kernel in the module.
#pragma once

#include <cuda.h>

namespace memlane::footprints {

// A subscriber's way to make a module's kernels call those in device/patch.cu. Calls to it never overlap.
using Patcher = bool (*)(CUcontext context, CUmodule module);

void usePatcher(Patcher patcher);
bool canWatch();

// False if it cannot be patched.
bool patch(CUcontext context, CUmodule module);
bool isPatched(CUmodule module);
// A graph has been built on its code as it is.
void keepAsItIs(CUmodule module);
void forgetModule(CUmodule module);

// `function` may be a CUkernel. Null if the driver does not tell.
CUmodule moduleOf(CUfunction function);

}  // namespace memlane::footprints
