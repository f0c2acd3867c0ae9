// Python stacks, read without the GIL: a thread's own frames cannot change while it is in a hook.
#pragma once

#include "core/recorder.h"
#include "frameworks/python/foreign.h"
#include "frameworks/python/layout.h"

namespace memlane::python {

// Looks for an interpreter in this process. Writes a note if there is one that cannot be read.
void findInterpreter();

// Null until one has been found that can be read.
const Layout* currentLayout();

[[gnu::always_inline]] inline const char* innermostFrameOf(const Layout& layout, const char* thread) {
  const char* frame = fieldAt(thread, layout.threadFrame);
  return frame && layout.cframeFrame != kAbsent ? fieldAt(frame, layout.cframeFrame) : frame;
}

struct Position {
  // kNoStack and 0 if the thread runs no Python.
  StackId stack = kNoStack;
  // Tells apart the bytecode instructions that one line, and so one stack, may hold.
  uint64_t instruction = 0;
};

// Where the calling thread is.
Position position();

// For a signal handler: copies as many of the thread's innermost frames as fit, and returns the bytes used.
size_t copyStack(char* copy, size_t room);
StackId internCopiedStack(std::string_view copy);

}  // namespace memlane::python
