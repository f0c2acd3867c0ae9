#include "frameworks/torch/operators/frequent.h"

#include <algorithm>
#include <utility>

#include "frameworks/torch/kernels/attention.h"
#include "frameworks/torch/library.h"

namespace memlane::torch {
namespace {

thread_local Place beginning = Place::Unknown;

template <class Call, class... Tensors>
[[gnu::always_inline]] inline auto callWithPlace(Call call, Tensors... tensors) {
  if (isObserving() || isPinnedInFlight()) beginning = std::max({placeOf(tensors)...});
  auto result = call();
  beginning = Place::Unknown;
  return result;
}

}  // namespace

Place takePlaceOfOperator() { return std::exchange(beginning, Place::Unknown); }

// at::_ops::copy_::call(Tensor&, const Tensor&, bool)
#define MEMLANE_COPY _ZN2at4_ops5copy_4callERNS_6TensorERKS2_b
extern "C" [[gnu::hot]] MEMLANE_EXPORT void* MEMLANE_COPY(void* target, const void* source, bool nonBlocking) {
  const auto original = MEMLANE_ORIGINAL(MEMLANE_COPY, kTorchCpu);
  return callWithPlace([&] { return original(target, source, nonBlocking); }, target, source);
}

// at::_ops::add__Tensor::call(Tensor&, const Tensor&, const Scalar&)
#define MEMLANE_ADD _ZN2at4_ops11add__Tensor4callERNS_6TensorERKS2_RKN3c106ScalarE
extern "C" [[gnu::hot]] MEMLANE_EXPORT void* MEMLANE_ADD(void* target, const void* other, const void* factor) {
  const auto original = MEMLANE_ORIGINAL(MEMLANE_ADD, kTorchCpu);
  return callWithPlace([&] { return original(target, other, factor); }, target, other);
}

// c10::Scalar. Its constructor has it returned in place, whatever its size.
struct Scalar {
  Scalar(const Scalar&);
};

// at::_ops::_local_scalar_dense::call(const Tensor&), which is what item() does.
#define MEMLANE_ITEM _ZN2at4_ops19_local_scalar_dense4callERKNS_6TensorE
extern "C" [[gnu::hot]] MEMLANE_EXPORT Scalar MEMLANE_ITEM(const void* tensor) {
  const auto original = MEMLANE_ORIGINAL(MEMLANE_ITEM, kTorchCpu);
  return callWithPlace([&] { return original(tensor); }, tensor);
}

}  // namespace memlane::torch
