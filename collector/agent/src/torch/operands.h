// Turns the pointers found in a kernel's parameters into reads and writes with extents.
#pragma once

#include "recorder.h"
#include "torch/calls.h"

namespace memlane::torch {

// `calls` is null outside any operator. Pointers are only ever refined or dropped, never added.
void refineOperands(Work& work, Calls* calls);

// A copy or memset wrote to or read from these blocks, so a later kernel is not their first writer.
void markTouched(const Work& work, Calls& calls);

}  // namespace memlane::torch
