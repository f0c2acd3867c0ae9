#include "frameworks/torch/labels/scopes.h"

#include <atomic>

#include "core/shared_state.h"
#include "frameworks/torch/kernels/attention.h"
#include "frameworks/torch/labels/annotations.h"
#include "frameworks/torch/labels/scope_sites.h"
#include "frameworks/torch/library.h"
#include "frameworks/torch/operators/frequent.h"
#include "frameworks/torch/operators/host_accesses.h"
#include "frameworks/torch/operators/operators.h"
#include "frameworks/torch/operators/record_function.h"

namespace memlane::torch {
namespace {

std::atomic<bool> reached{false};

[[gnu::hot, gnu::noinline]] abi::OptionalCallbacks callbacksOfOperator(abi::OptionalCallbacks (*original)(abi::Scope),
                                                                       const void* site) {
  abi::OptionalCallbacks callbacks = original(abi::Scope::Function);
  const Place place = takePlaceOfOperator();
  if (place == Place::UnpinnedHost) return callbacks;
  if (place != Place::Device && isPinnedInFlight() && hasStartedObserving()) joinForHostAccesses(callbacks, site);
  if (!isObserving()) return callbacks;
  if (!joinsScopes()) reached = true;
  if (!countOperator()) return callbacks;
  const ScopePurpose purpose = purposeOfScopeAt(site);
  const bool namesWork = purpose == ScopePurpose::Wrapper && isLearningNames() && !threadState<Calls>().inOperator();
  if (purpose == ScopePurpose::Work || namesWork) {
    joinOperator(callbacks, kOperatorObserver, /*needsInputs=*/purpose == ScopePurpose::Work);
  }
  return callbacks;
}

}  // namespace

bool joinsScopes() { return reached.load(std::memory_order_relaxed); }

void noteIfOperatorsAreUnseen() {
  if (joinsScopes()) return;
  note(NoteKind::Notice,
       "Operators are followed in the usual builds of PyTorch 2.6 to 2.14 only. In this one, work has no operator "
       "name or forward stack, and a kernel's reads, writes and extents are known only from its own name and "
       "parameters.");
}

// at::getStepCallbacksUnlessEmpty(RecordScope), which the dispatcher asks before each operator.
#define MEMLANE_CALLBACKS_UNLESS_EMPTY _ZN2at27getStepCallbacksUnlessEmptyENS_11RecordScopeE
extern "C" [[gnu::hot]] MEMLANE_EXPORT abi::OptionalCallbacks MEMLANE_CALLBACKS_UNLESS_EMPTY(abi::Scope scope) {
  const auto original = MEMLANE_ORIGINAL(MEMLANE_CALLBACKS_UNLESS_EMPTY, kTorchCpu);
  if (MEMLANE_LIKELY((!isObserving() && !isPinnedInFlight()) || scope != abi::Scope::Function)) return original(scope);
  return callbacksOfOperator(original, __builtin_return_address(0));
}

// at::RecordFunction::RecordFunction(RecordScope), for a named scope or an annotation.
#define MEMLANE_OPEN_SCOPE _ZN2at14RecordFunctionC1ENS_11RecordScopeE
extern "C" [[gnu::hot]] MEMLANE_EXPORT void MEMLANE_OPEN_SCOPE(abi::RecordFunction* record, abi::Scope scope) {
  if (MEMLANE_RARELY(scope == abi::Scope::User) && hasStartedObserving())
    return constructObserved(record, scope, kAnnotationObserver);
  if (MEMLANE_RARELY(isObserving()) && scope == abi::Scope::Function &&
      purposeOfScopeAt(__builtin_return_address(0)) == ScopePurpose::Work) {
    return constructObserved(record, scope, kOperatorObserver);
  }
  MEMLANE_ORIGINAL(MEMLANE_OPEN_SCOPE, kTorchCpu)(record, scope);
}

}  // namespace memlane::torch
