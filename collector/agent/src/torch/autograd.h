// Stacks for the backward pass, whose threads run no Python.
#pragma once

#include <string_view>

#include "recorder.h"
#include "torch/abi.h"

namespace memlane::torch {

// From now on, keeps the stack under which each autograd node is created.
void followForwardCalls();

// The stack of the call that created the node that is starting, or kNoStack.
StackId forwardStackOf(const abi::RecordFunction* node);

// `forward` with the node as its innermost frame.
StackId nodeStack(StackId forward, std::string_view node);

// On a thread of the autograd engine, the stack of the backward() call that it serves; else kNoStack.
StackId backwardCallStack();

}  // namespace memlane::torch
