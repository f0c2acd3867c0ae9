#include "frameworks/torch/operators/record_function.h"

#include <new>

#include "core/shared_state.h"
#include "frameworks/torch/library.h"

namespace memlane::torch {
namespace {

struct {
  abi::Callbacks (*callbacksFor)(abi::Scope scope);
  void (*construct)(abi::RecordFunction* record, abi::Callbacks&& callbacks);
  void (*growVector)(void* vector, const void* inlineElements, size_t count, size_t elementSize);
  const char* (*name)(const abi::RecordFunction* record);
  size_t (*argumentCount)(const abi::RecordFunction* record);
  bool (*isAsync)(const abi::RecordFunction* record);
} exported;

void append(abi::Callbacks& callbacks, abi::Observer observer) {
  if (MEMLANE_RARELY(callbacks.count == callbacks.capacity)) {
    exported.growVector(&callbacks, callbacks.inlineObservers, callbacks.count + 1, sizeof observer);
  }
  callbacks.observers[callbacks.count++] = observer;
}

}  // namespace

bool prepareRecordFunctions() {
  // Builds with the old std::string, as the wheels of 2.6 and before are, lay these types out differently.
  const bool usualStrings = findExport(kC10, "_ZNK3c106Device3strB5cxx11Ev");
  return abi::isVerified(version()) && usualStrings &&
         lookUp(exported.callbacksFor, kTorchCpu, "_ZN2at16getStepCallbacksENS_11RecordScopeE") &&
         lookUp(exported.construct, kTorchCpu, "_ZN2at14RecordFunctionC1EONS_13StepCallbacksE") &&
         lookUp(exported.growVector, kC10, "_ZN3c1015SmallVectorBaseIjE8grow_podEPKvmm") &&
         lookUp(exported.name, kTorchCpu, "_ZNK2at14RecordFunction4nameEv") &&
         lookUp(exported.argumentCount, kTorchCpu, "_ZNK2at14RecordFunction10num_inputsEv") &&
         lookUp(exported.isAsync, kTorchCpu, "_ZNK2at14RecordFunction7isAsyncEv");
}

const char* nameOf(const abi::RecordFunction* record) { return exported.name(record); }
size_t argumentCountOf(const abi::RecordFunction* record) { return exported.argumentCount(record); }
bool isAsync(const abi::RecordFunction* record) { return exported.isAsync(record); }

void joinOperator(abi::OptionalCallbacks& callbacks, abi::Observer observer, bool needsInputs) {
  if (!std::exchange(callbacks.present, true)) new (&callbacks.value) abi::Callbacks();
  append(callbacks.value, observer);
  callbacks.value.needsInputs |= needsInputs;
}

void constructObserved(abi::RecordFunction* record, abi::Scope scope, abi::Observer observer) {
  abi::Callbacks callbacks = exported.callbacksFor(scope);
  append(callbacks, observer);
  exported.construct(record, std::move(callbacks));
}

}  // namespace memlane::torch
