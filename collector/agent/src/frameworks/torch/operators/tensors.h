// Reads where the tensors among an operator's arguments lie. It calls nothing in PyTorch, whose accessors
// can throw, log, run Python or materialise a lazy copy.
#pragma once

#include <vector>

#include "core/recorder.h"
#include "frameworks/torch/abi.h"

namespace memlane::torch {

struct TensorView {
  Address address;
  // From the first byte to the last.
  uint64_t size;
  uint64_t elementSize;
  // No byte of that extent lies outside the view.
  bool gapless;
  // What the schema allows.
  Mode mode;
  const void* tensor;
};

bool isOnHost(const TensorView& view);

// Ordered so that an operator's place is the greatest of its tensors'.
enum class Place : uint8_t { UnpinnedHost, Unknown, Device };
// `handle` is an at::Tensor.
Place placeOf(const void* handle);

struct Storage {
  Address address = 0;
  uint64_t bytes = 0;
  // Of the tensor's own elements, or kUnknownSize.
  uint64_t tensorBytes = kUnknownSize;
};

// Of a TensorImpl. Empty for one that is null, sparse or wrapped by a transform.
Storage storageOf(const char* tensor);

// False when this build's tensors cannot be read.
bool prepareTensorReading();

// Appends the tensors in `value`. False if it may hold memory that they do not cover, as a sparse tensor,
// a subclass that wraps others or a script object does.
bool appendTensors(const abi::IValue& value, Mode mode, std::vector<TensorView>& views);

}  // namespace memlane::torch
