// Functions that take the place of the driver's, and deliver each call around the real one.
#pragma once

#include <atomic>

#include "backends/cuda/subscriber/subscriber.h"
#include "core/shared_state.h"

namespace memlane::interposer {

// As against the debugger's interface, whose names begin with "cudbg".
inline bool isDriverCall(std::string_view symbol) {
  return symbol.size() > 2 && symbol.substr(0, 2) == "cu" && symbol[2] >= 'A' && symbol[2] <= 'Z';
}

// Null for an irrelevant call. It is asked once for each symbol, by one thread.
void* wrapperFor(std::string_view symbol, void* function);
// Whether the driver has more unknown calls than there are wrappers for.
bool lacksWrappers();

// Until then, and for good under another subscriber, a wrapper only passes its call on.
void startDelivering();
bool isDelivering();

// Keeps `function` where `wrapper` will look for it.
template <class Function>
void* substitute(Function* wrapper, Function*& real, void* function) {
  real = reinterpret_cast<Function*>(function);
  return reinterpret_cast<void*>(wrapper);
}

}  // namespace memlane::interposer
