#include "frameworks/torch/operators/host_accesses.h"

#include <algorithm>

#include "core/shared_state.h"
#include "frameworks/torch/kernels/attention.h"
#include "frameworks/torch/labels/scope_sites.h"
#include "frameworks/torch/operators/operators.h"
#include "frameworks/torch/operators/record_function.h"

namespace memlane::torch {
namespace {

// A site is left alone after this many calls without a pinned tensor.
constexpr uint32_t kCallsToTry = 256;
// Once the program repeats itself, so does what its operators meet, and a call counts for this many.
constexpr uint32_t kRepeatedCall = 32;
constexpr uint32_t kAlways = UINT32_MAX;

struct Sites {
  FlatMap<uint32_t> callsLeft;
  uintptr_t joined = 0;
  std::vector<TensorView> tensors;
};

// Most host accesses come down to these, however late in the run.
bool isUsualAccess(const Operator& op) {
  return op.name == "aten::copy_" || op.name == "aten::fill_" || op.name == "aten::_local_scalar_dense";
}

// With a device among its tensors, an operator is a transfer, or makes one. False if none is pinned.
bool declareAccesses(const abi::RecordFunction* record, const Operator& op, std::vector<TensorView>& tensors) {
  const auto [inputs, count] = inputsOf(record);
  if (op.onHost == Operator::OnHost::Unknown || count != op.modes.size()) return false;
  tensors.clear();
  for (size_t i = 0; i < count; ++i) {
    if (!appendTensors(inputs[i], op.modes[i], tensors) || (!tensors.empty() && !isOnHost(tensors.back())))
      return false;
  }
  if (!std::all_of(tensors.begin(), tensors.end(), isOnHost)) return false;
  bool anyPinned = false;
  for (const TensorView& view : tensors) {
    const bool dense = view.gapless && op.onHost == Operator::OnHost::Whole;
    anyPinned |= declareHostAccess({view.address, view.size, dense, view.mode, Evidence::Operator}, op.nameId);
  }
  return anyPinned;
}

void onStart(const abi::RecordFunction* record) {
  Sites& sites = threadState<Sites>();
  const Operator* op = operatorOf(threadState<Calls>(), record);
  if (!op) return;
  const bool metPinned = declareAccesses(record, *op, sites.tensors);
  uint32_t* left = sites.callsLeft.find(sites.joined);
  if (left && *left != kAlways && (metPinned || isUsualAccess(*op))) *left = kAlways;
}

void onEnd(const abi::RecordFunction*) {}

}  // namespace

[[gnu::hot]] void joinForHostAccesses(abi::OptionalCallbacks& callbacks, const void* site) {
  Sites& sites = threadState<Sites>();
  const auto key = reinterpret_cast<uintptr_t>(site);
  uint32_t* left = sites.callsLeft.find(key);
  if (MEMLANE_RARELY(!left)) {
    left = &sites.callsLeft.put(key, purposeOfScopeAt(site) == ScopePurpose::Work ? kCallsToTry : 0);
  }
  if (*left == 0) return;
  if (*left != kAlways) *left -= std::min(*left, isLearningNames() ? 1 : kRepeatedCall);
  sites.joined = key;
  joinOperator(callbacks, observerOf<onStart, onEnd>(), /*needsInputs=*/true);
}

}  // namespace memlane::torch
