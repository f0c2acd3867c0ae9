#pragma once

#include <cstdint>
#include <string_view>

#include "backends/cuda/subscriber/call.h"

namespace memlane {

// What the agent does about one symbol of the driver.
struct Hook {
  // After includes a call that failed. Around is both Before and After.
  enum When : uint8_t { Before, OnSuccess, After, Around };
  using Handler = void (*)(const Call& call, const void* parameters);

  Handler handle = nullptr;
  // As in Call.
  std::string_view name;
  When when = Before;
  bool perThread = false;
  bool takesKernelName = false;
};

// One without a handler, if irrelevant_calls.h has the call. If hook_list.h lacks the symbol too, the handler reports
// the call as unread, and reads no parameters. This searches and may allocate, so a subscriber keeps the answer.
Hook hookFor(std::string_view symbol);

}  // namespace memlane
