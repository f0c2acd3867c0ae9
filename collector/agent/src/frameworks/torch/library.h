// Finds PyTorch's libraries, symbols and version in the running process.
#pragma once

#include <atomic>
#include <string>

namespace memlane::torch {

constexpr const char* kC10 = "libc10.so";
constexpr const char* kC10Cuda = "libc10_cuda.so";
constexpr const char* kTorchCpu = "libtorch_cpu.so";
constexpr const char* kTorchPython = "libtorch_python.so";
constexpr const char* kTorchCuda = "libtorch_cuda.so";

// Null unless `library` is already loaded and exports `symbol`.
void* findExport(const char* library, const char* symbol);

template <typename Pointer>
bool lookUp(Pointer& pointer, const char* library, const char* symbol) {
  pointer = reinterpret_cast<Pointer>(findExport(library, symbol));
  return pointer != nullptr;
}

// The definition that an interposer of the agent hides from `caller`.
[[gnu::cold]] void* findOriginal(const char* library, const char* symbol, const void* caller);

#define MEMLANE_SYMBOL_NAME(symbol) #symbol

// The original of the enclosing interposer. PyTorch's exceptions pass through interposers while the agent
// has its own C++ runtime, so an interposer holds nothing with a destructor across the call.
#define MEMLANE_ORIGINAL(interposer, library)                                                 \
  [](const char* symbol, const void* caller) {                                                \
    static std::atomic<void*> original{nullptr};                                              \
    if (!original.load()) original = ::memlane::torch::findOriginal(library, symbol, caller); \
    return reinterpret_cast<decltype(&interposer)>(original.load());                          \
  }(MEMLANE_SYMBOL_NAME(interposer), __builtin_return_address(0))

// 211 for PyTorch 2.11; 0 when it cannot be told.
int version();
// As in `2.11.0+cu128`; empty when it cannot be told.
std::string releaseName();

}  // namespace memlane::torch
