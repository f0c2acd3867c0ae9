#include "frameworks/torch/labels/annotations.h"

#include <algorithm>
#include <vector>

#include "core/recorder.h"
#include "core/shared_state.h"
#include "frameworks/torch/operators/record_function.h"

namespace memlane::torch {
namespace {

// Outermost first. Ranges must nest, so a scope that ends out of turn stays, as null, until its turn.
struct OpenAnnotations : std::vector<const abi::RecordFunction*> {};

// Bounds the scopes that a program opens here and ends on another thread.
constexpr size_t kMaxOpen = 256;

void onStart(const abi::RecordFunction* record) {
  if (!isAttached() || isAsync(record)) return;
  OpenAnnotations& open = threadState<OpenAnnotations>();
  if (open.size() == kMaxOpen) return;
  open.push_back(record);
  pushRange(nameOf(record));
}

void onEnd(const abi::RecordFunction* record) {
  OpenAnnotations& open = threadState<OpenAnnotations>();
  std::replace(open.begin(), open.end(), record, static_cast<const abi::RecordFunction*>(nullptr));
  for (; !open.empty() && !open.back(); open.pop_back()) popRange();
}

}  // namespace

const abi::Observer kAnnotationObserver = observerOf<onStart, onEnd>();

}  // namespace memlane::torch
