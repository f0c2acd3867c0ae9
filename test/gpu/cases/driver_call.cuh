// Driver calls for cases that link only the runtime.
#pragma once
#include <cuda.h>
#include "twin.cuh"

inline void* driverEntry(const char* name, unsigned long long flags = cudaEnableDefault) {
  void* entry = nullptr;
  cudaGetDriverEntryPointByVersion(name, &entry, 12040, flags);
  return entry;
}

#define DRIVER(name) reinterpret_cast<decltype(&name)>(driverEntry(#name))
