// Finds PyTorch's libraries, symbols and version in the running process.
#pragma once

#include <string>

#include "core/exports.h"

namespace memlane::torch {

constexpr const char* kC10 = "libc10.so";
constexpr const char* kC10Cuda = "libc10_cuda.so";
constexpr const char* kTorchCpu = "libtorch_cpu.so";
constexpr const char* kTorchPython = "libtorch_python.so";
constexpr const char* kTorchCuda = "libtorch_cuda.so";

template <typename Pointer>
bool lookUp(Pointer& pointer, const char* library, const char* symbol) {
  pointer = reinterpret_cast<Pointer>(findExport(library, symbol));
  return pointer != nullptr;
}

// 211 for PyTorch 2.11; 0 when it cannot be told.
int version();
// As in `2.11.0+cu128`; empty when it cannot be told.
std::string releaseName();

}  // namespace memlane::torch
