// Python stacks, read without the GIL: a thread's own frames cannot change while it is in a hook.
#pragma once

#include "core/recorder.h"

namespace memlane::python {

// Looks for an interpreter in this process. Writes a note if there is one that cannot be read.
void findInterpreter();

struct Position {
  // kNoStack and 0 if the thread runs no Python.
  StackId stack = kNoStack;
  // Tells apart the bytecode instructions that one line, and so one stack, may hold.
  uint64_t instruction = 0;
};

// Where the calling thread is.
Position position();

}  // namespace memlane::python
