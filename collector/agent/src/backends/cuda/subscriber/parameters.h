// SYMBOL_params: a driver call's arguments as a struct, which is how every subscriber hands them over.
#pragma once

// The generated header expects these, for calls from before CUDA 3.2.
using CUdeviceptr_v1 = unsigned int;
struct CUDA_MEMCPY2D_v1;
struct CUDA_MEMCPY3D_v1;
struct CUDA_ARRAY_DESCRIPTOR_v1;
struct CUDA_ARRAY3D_DESCRIPTOR_v1;

#include <generated_cuda_meta.h>

#include "backends/cuda/subscriber/newer_calls.h"
