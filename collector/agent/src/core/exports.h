// What the libraries that are already loaded export.
#pragma once

#include <dlfcn.h>

#include <atomic>

namespace memlane {

// Null unless `library` is already loaded and exports `symbol`.
inline void* findExport(const char* library, const char* symbol) {
  // Python loads its extensions with RTLD_LOCAL, out of reach of RTLD_DEFAULT and RTLD_NEXT.
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  void* found = handle ? dlsym(handle, symbol) : nullptr;
  if (!found) dlerror();
  return found;
}

// The definition that an interposer of the agent hides from `caller`.
[[gnu::cold, gnu::noinline]] inline void* findOriginal(const char* library, const char* symbol, const void* caller) {
  if (void* next = dlsym(RTLD_NEXT, symbol)) return next;
  if (void* usual = findExport(library, symbol)) return usual;
  Dl_info calling;
  return dladdr(caller, &calling) ? findExport(calling.dli_fname, symbol) : nullptr;
}

#define MEMLANE_SYMBOL_NAME(symbol) #symbol

// The original of the enclosing interposer. A framework's exceptions pass through interposers while the agent
// has its own C++ runtime, so an interposer holds nothing with a destructor across the call.
#define MEMLANE_ORIGINAL(interposer, library)                                          \
  [](const char* symbol, const void* caller) {                                         \
    static std::atomic<void*> original{nullptr};                                       \
    if (!original.load()) original = ::memlane::findOriginal(library, symbol, caller); \
    return reinterpret_cast<decltype(&interposer)>(original.load());                   \
  }(MEMLANE_SYMBOL_NAME(interposer), __builtin_return_address(0))

}  // namespace memlane
