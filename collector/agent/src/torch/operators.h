// Follows PyTorch's operators through its RecordFunction callbacks.
#pragma once

#include "recorder.h"
#include "torch/calls.h"

namespace memlane::torch {

// Acts once, when PyTorch is loaded.
void hookOperators();

// Null on a thread that is in no operator or autograd node.
Calls* runningCalls();

// The operator that the user called, which may have called others; else the innermost named scope.
StringId operatorName(const Calls& calls);

void noteFreshBlock(Address address, uint64_t size, bool exact);
// Whether the device allocator calls noteFreshBlock.
bool seesFreshBlocks();

// The stack for an allocator's event. In the backward pass, it is the forward call's with the node on top.
StackId allocationStack();

}  // namespace memlane::torch
