// CuPy hands its kernels each array as a struct: the data pointer, the element count, the shape and the strides.
#pragma once

#include "core/recorder.h"

namespace memlane::python {

bool mayTakeCupyArrays(const Kernel& kernel);

// Marks the data pointers as in use. A ufunc's also get their modes and extents.
void refineCupyArrays(Work& work);

}  // namespace memlane::python
