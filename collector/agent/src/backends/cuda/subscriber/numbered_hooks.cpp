#include "backends/cuda/subscriber/numbered_hooks.h"

#include <atomic>

#include "backends/cuda/driver.h"

namespace memlane {
namespace {

constexpr std::pair<uint32_t, const char*> kSymbols[] = {
#include "driver_numbers.inc"
};

// CUDA 13.5 has used 877.
std::atomic<const Hook*> hooks[4096];

const Hook& learn(uint32_t number, const char* symbol) {
  const Hook* hook = new Hook(hookFor(symbol));
  if (number < std::size(hooks)) hooks[number].store(hook, std::memory_order_release);
  return *hook;
}

}  // namespace

bool chooseCallbacks(const std::function<bool(uint32_t, bool)>& enable) {
  bool knowsAll = true;
  for (auto [number, symbol] : kSymbols) {
    const bool isWanted = learn(number, symbol).handle;
    if (!enable(number, isWanted) && isWanted && driverSymbol(symbol)) knowsAll = false;
  }
  return knowsAll;
}

[[gnu::hot]] const Hook& numberedHook(uint32_t number, const char* symbol) {
  const Hook* known = number < std::size(hooks) ? hooks[number].load(std::memory_order_acquire) : nullptr;
  return known ? *known : learn(number, symbol);
}

}  // namespace memlane
