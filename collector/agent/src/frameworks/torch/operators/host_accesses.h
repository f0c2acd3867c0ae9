// Sees CPU operators access pinned memory. It asks for an operator's arguments only while some is in flight, and only
// at the dispatcher's sites that are new or have met pinned tensors before, so most of a step stays on the fast path.
#pragma once

#include "frameworks/torch/abi.h"

namespace memlane::torch {

// `site` is where the dispatcher asks for an operator's callbacks.
void joinForHostAccesses(abi::OptionalCallbacks& callbacks, const void* site);

}  // namespace memlane::torch
