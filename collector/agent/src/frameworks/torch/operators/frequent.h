// Half of a training step's operators are casts, and an optimizer's sums and readings of its counters. A look at their
// tensors as they are called costs far less than having the dispatcher hand those over, and mostly settles the matter.
#pragma once

#include "frameworks/torch/operators/tensors.h"

namespace memlane::torch {

// Of the operator that the dispatcher is beginning on this thread. It answers once.
Place takePlaceOfOperator();

}  // namespace memlane::torch
