// With this, cuda.h declares every version of each call under its symbol.
#define __CUDA_API_VERSION_INTERNAL
#include "backends/cuda/subscriber/interposer/wrappers.h"

#include <generated_cuda_meta.h>

#include <array>

#include "backends/cuda/subscriber/interposer/current_context.h"
#include "backends/cuda/subscriber/newer_calls.h"

namespace memlane::interposer {
namespace {

struct Wrapped {
  void* real;
  Hook hook;
};

std::atomic<bool> delivering{false};

template <class Invoke>
[[gnu::always_inline]] inline CUresult deliverAround(const Hook& hook, const void* parameters, Invoke invoke) {
  if (MEMLANE_RARELY(!isDelivering())) return invoke();
  CUresult result = CUDA_SUCCESS;
  Delivery delivery{Phase::Before, currentContext(), parameters, &result, nullptr};
  deliverCall(hook, delivery);
  result = invoke();
  delivery.phase = Phase::After;
  deliverCall(hook, delivery);
  return result;
}

template <class Parameters, class Function>
struct Known;

template <class Parameters, class... Arguments>
struct Known<Parameters, CUresult(Arguments...)> {
  static inline Wrapped wrapped;

  static CUresult call(Arguments... arguments) {
    const auto invoke = [&] { return reinterpret_cast<CUresult (*)(Arguments...)>(wrapped.real)(arguments...); };
    if constexpr (sizeof...(Arguments) == 0) {
      return deliverAround(wrapped.hook, nullptr, invoke);
    } else {
      const Parameters parameters{arguments...};
      return deliverAround(wrapped.hook, &parameters, invoke);
    }
  }

  static void* wrap(const Wrapped& function) {
    wrapped = function;
    return reinterpret_cast<void*>(call);
  }
};

constexpr std::pair<std::string_view, void* (*)(const Wrapped&)> kKnown[] = {
#define MEMLANE_HOOK(symbol, function, ...) {symbol, Known<struct function##_params_st, decltype(::function)>::wrap}
#include "backends/cuda/subscriber/hook_list.h"
};

// A call of unknown type is passed all that could hold an argument: the six integer registers, the eight floating-point
// ones, and twice as much of the stack as any call in CUDA 13 uses.
struct Integers {
  uint64_t first, second;
};
struct Floats {
  double first, second;
};
struct Stacked {
  uint64_t words[20];
};

template <class... Registers>
struct Forwarders {
  // CUDA 13 has a hundred such calls, nearly all of them obsolete.
  static constexpr size_t kCount = 320;
  static inline Wrapped wrapped[kCount];
  static inline size_t wanted = 0;

  [[gnu::noinline]] static CUresult forward(Registers... registers, const Stacked& stacked, const Wrapped& function) {
    const auto real = reinterpret_cast<CUresult (*)(Registers..., Stacked)>(function.real);
    return deliverAround(function.hook, nullptr, [&] { return real(registers..., stacked); });
  }

  template <size_t kIndex>
  static CUresult call(Registers... registers, Stacked stacked) {
    return forward(registers..., stacked, wrapped[kIndex]);
  }

  template <size_t... kIndices>
  static void* wrap(const Wrapped& function, std::index_sequence<kIndices...>) {
    constexpr CUresult (*kCalls[])(Registers..., Stacked) = {call<kIndices>...};
    const size_t index = wanted++;
    if (index >= kCount) return nullptr;
    wrapped[index] = function;
    return reinterpret_cast<void*>(kCalls[index]);
  }
};
using Unknown = Forwarders<Integers, Integers, Integers, Floats, Floats, Floats, Floats>;

}  // namespace

void* wrapperFor(std::string_view symbol, void* function) {
  const Wrapped wrapped{function, hookFor(symbol)};
  if (!wrapped.hook.handle) return nullptr;
  for (auto [known, wrap] : kKnown) {
    if (known == symbol) return wrap(wrapped);
  }
  return Unknown::wrap(wrapped, std::make_index_sequence<Unknown::kCount>());
}

bool lacksWrappers() { return Unknown::wanted > Unknown::kCount; }

void startDelivering() { delivering = true; }

bool isDelivering() { return delivering.load(std::memory_order_acquire); }

}  // namespace memlane::interposer
