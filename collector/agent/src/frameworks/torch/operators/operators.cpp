#include "frameworks/torch/operators/operators.h"

#include <algorithm>
#include <atomic>

#include "core/shared_state.h"
#include "frameworks/python/foreign.h"
#include "frameworks/python/stack.h"
#include "frameworks/torch/holders/holders.h"
#include "frameworks/torch/kernels/attention.h"
#include "frameworks/torch/library.h"
#include "frameworks/torch/operators/autograd.h"
#include "frameworks/torch/operators/nodes.h"
#include "frameworks/torch/operators/record_function.h"

namespace memlane::torch {
namespace {

using abi::RecordFunction;

// An operator that loops in Python can allocate without end.
constexpr size_t kMaxFreshBlocks = 4096;

std::atomic<bool> freshBlocksSeen{false};

// Arguments are read now, because the dispatcher destroys them before the operator runs.
bool readArguments(Calls& calls, const RecordFunction* record, const Operator& op) {
  const auto [inputs, count] = inputsOf(record);
  if (count == 0 || count != op.modes.size()) return false;
  if (op.reshapes) {
    for (TensorView& view : calls.tensors) {
      if (view.tensor == inputs[0].payload) view.size = kUnknownSize;
    }
  }
  bool complete = true;
  for (size_t i = 0; i < count; ++i) complete &= appendTensors(inputs[i], op.modes[i], calls.tensors);
  return complete;
}

Call& push(Calls& calls, const RecordFunction* record, const Operator* op) {
  const auto tensors = static_cast<uint32_t>(calls.tensors.size()), fresh = static_cast<uint32_t>(calls.fresh.size());
  return calls.running.emplace_back(Call{record, op, tensors, fresh, false});
}

[[gnu::hot]] void onOperatorStart(const RecordFunction* record) {
  Calls& calls = threadState<Calls>();
  const Operator* op = operatorOf(calls, record);
  if (!op && isAsync(record)) return;
  Call& call = push(calls, record, op);
  if (op) call.knowsAllTensors = readArguments(calls, record, *op);
}

void pop(Calls& calls) {
  const Call ended = calls.running.back();
  calls.running.pop_back();
  calls.tensors.resize(ended.firstTensor);
  if (!calls.inOperator()) calls.fresh.resize(ended.firstFresh);
}

[[gnu::hot]] void onEnd(const RecordFunction* record) {
  Calls& calls = threadState<Calls>();
  // Scopes that Python opens and closes need not nest. Whatever one encloses ends with it.
  const auto isEnding = [&](const Call& call) { return call.record == record; };
  const auto ending = std::find_if(calls.running.rbegin(), calls.running.rend(), isEnding);
  if (ending == calls.running.rend()) return;
  for (auto count = ending - calls.running.rbegin() + 1; count > 0; --count) pop(calls);
}

}  // namespace

[[gnu::hot]] const Operator* operatorOf(Calls& calls, const RecordFunction* record) {
  const char* schema = schemaOf(record);
  if (!schema) return nullptr;
  const auto key = reinterpret_cast<uintptr_t>(schema);
  Operator** found = calls.operatorsBySchema.find(key);
  Operator* known = found ? *found : calls.operatorsBySchema.put(key, &calls.operators.emplace_back());
  // A library's operators can be deregistered, and their addresses used again.
  if (MEMLANE_RARELY(!known->builtIn) && known->name != nameOf(record)) {
    *known = describeOperator(nameOf(record), schema, argumentCountOf(record));
  }
  return known;
}

const abi::Observer kOperatorObserver = observerOf<onOperatorStart, onEnd>();

void hookOperators() {
  static std::atomic<bool> hooked{false};
  if (hooked.exchange(true) || !prepareRecordFunctions() || !prepareTensorReading()) return;
  followForwardCalls();
  followNodes();
  prepareHolderSearch();
  startObserving();
}

[[gnu::hot]] void noteFreshBlock(const FreshBlock& block) {
  if (!seesFreshBlocks()) freshBlocksSeen = true;
  Calls& calls = threadState<Calls>();
  if (!calls.inOperator()) return;
  if (calls.fresh.size() == kMaxFreshBlocks) {
    calls.fresh.clear();
    for (Call& call : calls.running) call.firstFresh = call.knowsAllTensors = false;
  }
  calls.fresh.push_back(block);
}

[[gnu::hot]] void noteFreedBlock(Address address) {
  for (FreshBlock& block : threadState<Calls>().fresh) {
    if (block.address == address) block = {};
  }
}

bool seesFreshBlocks() { return freshBlocksSeen.load(std::memory_order_relaxed); }

[[gnu::hot]] StackId allocationStack() {
  if (!isRecording()) return kNoStack;
  if (const StackId own = python::position().stack) return own;
  const Node* node = currentNode(false);
  return node ? node->stack : currentStack();
}

}  // namespace memlane::torch
