// Gives work its operator and its forward stack.
#pragma once

#include "recorder.h"
#include "torch/calls.h"

namespace memlane::torch {

// Returns whether the work belongs to one of PyTorch's own operators.
bool nameWork(Work& work, Calls& calls);

}  // namespace memlane::torch
