#pragma once

#include <vector>

#include "backends/cuda/subscriber/call.h"

namespace memlane {

struct Hook {
  enum When : uint8_t { OnEntry, OnSuccess, OnExit, Around };

  uint32_t callbackId;
  const char* symbol;
  When when;
  void (*handle)(const Call& call, const void* parameters);
};

// Every driver call that the agent follows.
std::vector<Hook> driverHooks();

}  // namespace memlane
