#include "backends/cuda/subscriber/interposer/teardown.h"

#include <utility>

#include "backends/cuda/contexts.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/subscriber/interposer/current_context.h"
#include "backends/cuda/subscriber/interposer/wrappers.h"

namespace memlane::interposer {
namespace {

// The end is delivered first, since the handle may be reused at once.
template <int kSymbol>
struct Destroy {
  static inline CUresult (*real)(CUcontext);

  static CUresult call(CUcontext context) {
    if (isDelivering()) endContext(context);
    return real(context);
  }
};

// Only the last release ends a primary context.
template <int kSymbol>
struct Release {
  static inline CUresult (*real)(CUdevice);

  static CUresult call(CUdevice device) {
    const CUresult result = real(device);
    unsigned flags;
    int isActive = true;
    if (isDelivering()) driver().cuDevicePrimaryCtxGetState(device, &flags, &isActive);
    if (isActive) return result;
    if (CUcontext context = primaryHandle(device)) endContext(context);
    return result;
  }
};

template <class Wrapper>
void* wrap(void* function) {
  return substitute(Wrapper::call, Wrapper::real, function);
}

constexpr std::pair<std::string_view, void* (*)(void*)> kWrappers[] = {
    {"cuCtxDestroy", wrap<Destroy<0>>},
    {"cuCtxDestroy_v2", wrap<Destroy<1>>},
    {"cuDevicePrimaryCtxRelease", wrap<Release<0>>},
    {"cuDevicePrimaryCtxRelease_v2", wrap<Release<1>>},
    {"cuDevicePrimaryCtxReset", wrap<Release<2>>},
    {"cuDevicePrimaryCtxReset_v2", wrap<Release<3>>},
};

}  // namespace

void* teardownWrapperFor(std::string_view symbol, void* function) {
  for (auto [known, wrap] : kWrappers) {
    if (known == symbol) return wrap(function);
  }
  return nullptr;
}

}  // namespace memlane::interposer
