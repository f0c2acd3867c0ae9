// Stacks for the backward pass, whose threads run no Python.
#pragma once

#include "core/recorder.h"

namespace memlane::torch {

// From now on, keeps the stack under which each autograd node is created.
void followForwardCalls();

// The stack of the call that created the node that is starting, or kNoStack. PyTorch numbers threads, and their nodes.
StackId forwardStackOf(uint64_t thread, int64_t sequence);

// On a thread of the autograd engine, the stack of the backward() call that it serves; else kNoStack.
StackId backwardCallStack();

}  // namespace memlane::torch
