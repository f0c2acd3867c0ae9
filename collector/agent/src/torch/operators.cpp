#include "torch/operators.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "python/foreign.h"
#include "python/per_thread.h"
#include "python/stack.h"
#include "torch/autograd.h"
#include "torch/library.h"
#include "torch/record_function.h"

namespace memlane::torch {
namespace {

using abi::RecordFunction;

// An operator that loops in Python can allocate without end.
constexpr size_t kMaxFreshBlocks = 4096;

std::atomic<bool> freshBlocksSeen{false};

const Operator* operatorOf(Calls& calls, const RecordFunction* record) {
  const char* schema = schemaOf(record);
  if (!schema) return nullptr;
  const char* name = nameOf(record);
  Operator& known = calls.operators[schema];
  // A library's operators can be deregistered, and their addresses used again.
  if (!known.builtIn && known.name != name) known = describeOperator(name, schema, argumentCountOf(record));
  return &known;
}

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
  Call call = calls.running.empty() ? Call{} : calls.running.back();
  call.record = record;
  call.op = op;
  call.firstTensor = calls.tensors.size();
  call.firstFresh = calls.fresh.size();
  call.knowsAllTensors = false;
  return calls.running.emplace_back(call);
}

void onOperatorStart(const RecordFunction* record) {
  if (!isRecording()) return;
  Calls& calls = PerThread<Calls>::get();
  const Operator* op = operatorOf(calls, record);
  if (!op && isAsync(record)) return;
  Call& call = push(calls, record, op);
  if (op) call.knowsAllTensors = readArguments(calls, record, *op);
  rememberForwardCall(record);
}

void onNodeStart(const RecordFunction* record) {
  if (!isRecording()) return;
  Calls& calls = PerThread<Calls>::get();
  const StackId forward = forwardStackOf(record);
  // The engine's scope around a node goes on to reduce and accumulate the node's gradients.
  if (!calls.running.empty() && !calls.running.back().op) {
    calls.running.back().forwardStack = forward;
    calls.running.back().node = calls.running.back().record;
  }
  Call& call = push(calls, record, nullptr);
  call.forwardStack = forward;
  call.node = record;
}

void onEnd(const RecordFunction* record) {
  Calls* calls = runningCalls();
  if (!calls) return;
  auto& running = calls->running;
  // Scopes that Python opens and closes need not nest. Whatever one encloses ends with it.
  const auto ended =
      std::find_if(running.rbegin(), running.rend(), [&](const Call& call) { return call.record == record; });
  if (ended == running.rend()) return;
  calls->tensors.resize(ended->firstTensor);
  const size_t firstFresh = ended->firstFresh;
  running.resize(running.rend() - ended - 1);
  if (running.empty() || !running.back().op) calls->fresh.resize(firstFresh);
}

// The engine's scope is named "autograd::engine::evaluate_function: MulBackward0".
std::string_view shortName(const RecordFunction* record) {
  const char* name = nameOf(record);
  const char* separator = std::strstr(name, "evaluate_function: ");
  return separator ? std::strchr(separator, ' ') + 1 : name;
}

}  // namespace

void hookOperators() {
  static std::atomic<bool> hooked{false};
  if (hooked.exchange(true)) return;
  if (!prepareRecordFunctions() || !prepareTensorReading()) {
    return note(
        NoteKind::Notice,
        "Operators are followed in PyTorch 2.6 to 2.14 only. In this build, work has no operator name or forward "
        "stack, and a kernel's reads, writes and extents are known only from its own name and parameters.");
  }
  observe<onOperatorStart, onEnd>(abi::Scope::Function);
  observe<onNodeStart, onEnd>(abi::Scope::Backward);
  observeAnnotations();
  startCollectingInputs();
}

Calls* runningCalls() {
  Calls* calls = PerThread<Calls>::peek();
  return calls && !calls->running.empty() ? calls : nullptr;
}

StringId operatorName(const Calls& calls) {
  const Call& innermost = calls.running.back();
  for (const Call& call : calls.running) {
    if (call.op && call.node == innermost.node) return call.op->nameId;
  }
  return internString(shortName(innermost.record));
}

void noteFreshBlock(Address address, uint64_t size, bool exact) {
  if (!seesFreshBlocks()) freshBlocksSeen = true;
  Calls* calls = runningCalls();
  if (!calls || !calls->running.back().op) return;
  if (calls->fresh.size() == kMaxFreshBlocks) {
    calls->fresh.clear();
    for (Call& call : calls->running) call.firstFresh = call.knowsAllTensors = false;
  }
  calls->fresh.push_back({address, size, exact, false});
}

bool seesFreshBlocks() { return freshBlocksSeen.load(std::memory_order_relaxed); }

StackId allocationStack() {
  const Calls* calls = runningCalls();
  if (!calls || calls->running.back().forwardStack == kNoStack) return currentStack();
  if (const StackId own = python::stack()) return own;
  const Call& call = calls->running.back();
  return nodeStack(call.forwardStack, shortName(call.node));
}

}  // namespace memlane::torch
