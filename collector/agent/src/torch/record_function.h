// at::RecordFunction: the scope that PyTorch opens around each operator, autograd node and annotation.
#pragma once

#include <utility>

#include "python/foreign.h"
#include "torch/abi.h"

namespace memlane::torch {

// False unless this build's layout is known. Nothing else here may then be used.
bool prepareRecordFunctions();

const char* nameOf(const abi::RecordFunction* record);
size_t argumentCountOf(const abi::RecordFunction* record);
// Such a scope ends on another thread.
bool isAsync(const abi::RecordFunction* record);

// Null for a scope that is not an operator.
inline const char* schemaOf(const abi::RecordFunction* record) {
  return fieldAt<uint8_t>(record, abi::kCallCalleeIndex) == 1 ? fieldAt(record, abi::kCallCallee) : nullptr;
}

// Valid during the start callback.
inline std::pair<const abi::IValue*, size_t> inputsOf(const abi::RecordFunction* record) {
  return {fieldAt<const abi::IValue*>(record, abi::kCallInputs),
          fieldAt<size_t>(record, abi::kCallInputs + sizeof(void*))};
}

// Returns a handle for removeCallback.
uint64_t addCallback(abi::RecordFunctionCallback callback);
void removeCallback(uint64_t handle);

using Observer = void (*)(const abi::RecordFunction* record);

template <Observer kStart, Observer kEnd>
uint64_t observe(abi::Scope scope, bool needsInputs = false) {
  abi::RecordFunctionCallback callback{};
  callback.start = [](void** context, const abi::RecordFunction* record) {
    kStart(record);
    *context = nullptr;
    return context;
  };
  callback.end = [](const abi::RecordFunction* record, void*) { kEnd(record); };
  callback.samplingProbability = 1;
  callback.scopes[static_cast<size_t>(scope)] = true;
  callback.needsInputs = needsInputs;
  return addCallback(callback);
}

// Turns torch.profiler.record_function scopes into ranges.
void observeAnnotations();

}  // namespace memlane::torch
