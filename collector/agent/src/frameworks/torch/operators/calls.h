// The operators and named scopes that a thread is running.
#pragma once

#include <deque>
#include <vector>

#include "core/flat_map.h"
#include "core/recorder.h"
#include "frameworks/torch/abi.h"
#include "frameworks/torch/operators/schemas.h"
#include "frameworks/torch/operators/tensors.h"

namespace memlane::torch {

struct Call {
  const abi::RecordFunction* record;
  // Null for a named scope.
  const Operator* op;
  // Where its own entries begin in Calls::tensors and Calls::fresh.
  uint32_t firstTensor;
  uint32_t firstFresh;
  // Its arguments were read, and hold no memory but those tensors.
  bool knowsAllTensors;
};

// A device block allocated since the outermost operator began.
struct FreshBlock {
  Address address;
  uint64_t size;
  // `size` is as requested, not rounded.
  bool exact;
  // False where the allocator has no hook but the driver's.
  bool freeIsSeen;
  bool accessed = false;
};

struct Calls {
  // Outermost first.
  std::vector<Call> running;
  std::vector<TensorView> tensors;
  std::vector<FreshBlock> fresh;
  // Each thread has its own, so that no lock is needed.
  FlatMap<Operator*> operatorsBySchema;
  std::deque<Operator> operators;

  // The innermost call is an operator, not a named scope.
  bool inOperator() const { return !running.empty() && running.back().op; }
};

}  // namespace memlane::torch
