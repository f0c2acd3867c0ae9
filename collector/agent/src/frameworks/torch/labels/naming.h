// Gives work its operator and its forward stack.
#pragma once

#include "core/recorder.h"
#include "frameworks/torch/operators/calls.h"

namespace memlane::torch {

// Returns whether the work belongs to one of PyTorch's own operators. `instruction` is python::Position's.
bool nameWork(Work& work, uint64_t instruction, Calls& calls);

}  // namespace memlane::torch
