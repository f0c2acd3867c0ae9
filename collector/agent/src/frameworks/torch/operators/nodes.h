// The autograd node that a thread is running. An observer would see nodes too, but makes PyTorch spell out each name.
#pragma once

#include "core/recorder.h"

namespace memlane::torch {

struct Node {
  StackId forwardStack;
  // The forward stack, else that of backward(), with the node as its innermost frame.
  StackId stack;
  StringId name;
  uint32_t launches;
  // Its place on the native stack, or null once it has returned.
  const void* frame;
};

void followNodes();

// Null outside the backward pass. Between two nodes, the engine frees what the first has used.
// `inPython` tells whether the thread has Python frames.
Node* currentNode(bool inPython);
// 0 between two nodes.
StringId runningNodeName();

}  // namespace memlane::torch
