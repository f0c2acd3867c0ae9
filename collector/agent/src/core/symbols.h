#pragma once

#include <dlfcn.h>

namespace memlane {

// dlsym, into a pointer of the symbol's own type.
template <typename Pointer>
bool lookUp(Pointer& pointer, void* library, const char* symbol) {
  pointer = reinterpret_cast<Pointer>(dlsym(library, symbol));
  return pointer != nullptr;
}

}  // namespace memlane
