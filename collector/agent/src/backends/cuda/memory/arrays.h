// CUDA arrays take device memory, but have no address.
#pragma once

#include "backends/cuda/subscriber/call.h"

namespace memlane {

void onArrayCreated(const Call& call, const void* handle, const CUDA_ARRAY_DESCRIPTOR& shape);
void onArrayCreated(const Call& call, const void* handle, const CUDA_ARRAY3D_DESCRIPTOR& shape, unsigned levels = 1);
void onArrayDestroyed(const void* handle);
// Needs the Lock.
void destroyArraysOf(ContextId context, StackId stack);

}  // namespace memlane
