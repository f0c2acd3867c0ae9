// A subscriber learns of the program's driver calls by some means, and delivers them here. It finds its hooks with
// hookFor, and knows nothing of what they do. A process has one subscriber, which injection.cpp chooses.
// Its entry point starts delivering, and returns what stands in the way, or nothing.
#pragma once

#include "backends/cuda/subscriber/hooks.h"

namespace memlane {

enum class Phase : bool { Before, After };

struct Delivery {
  Phase phase;
  CUcontext context;
  // The symbol's struct in parameters.h.
  const void* parameters;
  // Read only after the call.
  const CUresult* result;
  // Read only if the hook takes it. Null if the subscriber does not know it.
  const char* kernelName;
};

// Each call is delivered in both phases, on the thread that makes it; the driver does not start on it until the first
// has returned. None of these throws or changes errno, and they pass over the agent's own calls.
void deliverCall(const Hook& hook, const Delivery& delivery);
// The runtime can do these two without a call that is seen. Both are delivered beforehand.
void deliverContextEnd(CUcontext context);
void deliverModuleUnload();

}  // namespace memlane
