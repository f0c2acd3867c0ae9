// The variables of running and suspended frames. `f_locals` would copy them, and so keep their values alive.
#pragma once

#include <vector>

#include "frameworks/python/heap/objects.h"

namespace memlane::python {

struct Variable {
  Object name;
  Object value;
};

struct RunningFrame {
  Object code;
  Object globals;
  std::vector<Variable> variables;
};

// Of every thread, outermost first.
std::vector<RunningFrame> runningFrames();

bool isGenerator(Object object);

struct Local {
  Object name = nullptr;
  Object code = nullptr;
};

// The variable that holds `value` in a frame object or a generator, or nulls.
Local variableHolding(Object holder, Object value);

// The name under which a function knows one of its closure's cells, or null.
Object capturedName(Object function, Object cell);

}  // namespace memlane::python
