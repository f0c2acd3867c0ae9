// Follows PyTorch's operators through its RecordFunction callbacks.
#pragma once

#include "recorder.h"
#include "torch/calls.h"

namespace memlane::torch {

// Acts once, when PyTorch is loaded.
void hookOperators();
bool followsOperators();

// Null outside the backward pass. `inPython` tells whether the thread has Python frames.
Node* currentNode(Calls& calls, bool inPython);

void noteFreshBlock(const FreshBlock& block);
void noteFreedBlock(Address address);
// Whether the device allocator calls noteFreshBlock.
bool seesFreshBlocks();

// The stack for an allocator's event. In the backward pass, it is the forward call's with the node on top.
StackId allocationStack();

}  // namespace memlane::torch
