// Python stacks, read without the GIL: a thread's own frames cannot change while it is in a hook.
#pragma once

#include "recorder.h"

namespace memlane::python {

// Looks for an interpreter in this process. Writes a note if there is one that cannot be read.
void findInterpreter();

// The calling thread's stack, or kNoStack.
StackId stack();

// Identifies the bytecode instruction that the calling thread is at; 0 if it runs no Python.
uint64_t innermostInstruction();

}  // namespace memlane::python
