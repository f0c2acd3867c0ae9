// at::RecordFunction: the scope that PyTorch opens around each operator and annotation.
#pragma once

#include <utility>

#include "frameworks/python/foreign.h"
#include "frameworks/torch/abi.h"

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

template <void (*kStart)(const abi::RecordFunction*), void (*kEnd)(const abi::RecordFunction*)>
constexpr abi::Observer observerOf() {
  return {[](const abi::RecordFunction* record) { return kStart(record), abi::NoContext(); },
          [](const abi::RecordFunction* record, void*) { kEnd(record); }};
}

// Adds the observer to those that the program has for one operator, if it has any.
void joinOperator(abi::OptionalCallbacks& callbacks, abi::Observer observer, bool needsInputs);
// Does the work of RecordFunction's constructor, with one more observer.
void constructObserved(abi::RecordFunction* record, abi::Scope scope, abi::Observer observer);

}  // namespace memlane::torch
