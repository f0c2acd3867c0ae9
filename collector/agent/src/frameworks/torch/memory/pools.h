// Which of PyTorch's device pools a block belongs to, and whether that pool is private to graphs.
#pragma once

#include "core/recorder.h"
#include "frameworks/torch/abi.h"

namespace memlane::torch {

PoolId poolOf(abi::MempoolId mempool);

// For when PyTorch does not name the pool: whatever a capture allocates from is taken as private.
PoolId inferPool(Address address, const void* stream);

// A torch.cuda.MemPool. It is an ordinary pool until a graph is captured into it.
void markUserPool(abi::MempoolId mempool);
void markGraphPool(abi::MempoolId mempool);

}  // namespace memlane::torch
