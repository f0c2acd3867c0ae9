#pragma once

#include "frameworks/torch/abi.h"

namespace memlane::torch {

// Turns torch.profiler.record_function scopes into ranges.
extern const abi::Observer kAnnotationObserver;

}  // namespace memlane::torch
