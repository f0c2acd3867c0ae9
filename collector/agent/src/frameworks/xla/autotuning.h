// While JAX compiles a function, XLA times candidate kernels on threads of its own, in buffers from the pool.
// That is often the peak of a run.
#pragma once

#include "core/recorder.h"
#include "core/stacks/modules.h"

namespace memlane::xla {

// Wraps the compile call in the plugin's PJRT table.
void followCompilations(const Module& plugin);
// A name for the work of the autotuner, if this thread is in it; else 0. One load unless JAX is compiling.
StringId autotuningName();
// That name as a frame, beneath the Python call that is compiling if there is just one. Else kNoStack.
StackId autotuningStack();

}  // namespace memlane::xla
