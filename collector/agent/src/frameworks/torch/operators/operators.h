// Follows PyTorch's operators through its RecordFunction callbacks.
#pragma once

#include "core/recorder.h"
#include "frameworks/torch/operators/calls.h"

namespace memlane::torch {

// Acts once, when PyTorch is loaded.
void hookOperators();

// For operators and named scopes.
extern const abi::Observer kOperatorObserver;

// Null for a named scope.
const Operator* operatorOf(Calls& calls, const abi::RecordFunction* record);

void noteFreshBlock(const FreshBlock& block);
void noteFreedBlock(Address address);
// Whether the device allocator calls noteFreshBlock.
bool seesFreshBlocks();

// The stack for an allocator's event. In the backward pass, it is the forward call's with the node on top.
StackId allocationStack();

}  // namespace memlane::torch
