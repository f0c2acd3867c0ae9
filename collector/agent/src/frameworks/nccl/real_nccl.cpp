#include "frameworks/nccl/real_nccl.h"

#include <dlfcn.h>

#include <map>

#include "core/shared_state.h"
#include "core/stacks/modules.h"

namespace memlane {
namespace {

// Per thread, so that it needs no lock, which a forked child could find held.
struct Found : std::map<std::pair<const char*, const void*>, void*> {};

bool isOwn(void* function) {
  return contains(moduleHolding(reinterpret_cast<uintptr_t>(function)).path, "/libmemlane.");
}

// The handle is kept, so that the function cannot be unloaded while it is remembered.
void* searchFrom(const std::string& module, const char* name) {
  void* library = module.empty() ? nullptr : dlopen(module.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  void* function = library ? dlsym(library, name) : nullptr;
  return function && !isOwn(function) ? function : nullptr;
}

void* search(const char* name, const void* caller) {
  if (void* global = dlsym(RTLD_NEXT, name)) return global;
  // Python loads extensions locally, and their libraries with them.
  if (void* local = searchFrom(moduleHolding(reinterpret_cast<uintptr_t>(caller)).path, name)) return local;
  // A tail call hides the caller.
  for (const std::string& module : loadedModulePaths()) {
    if (void* any = searchFrom(module, name)) return any;
  }
  // The program probed for NCCL by name and found the agent; it would have loaded the library next.
  void* library = dlopen("libnccl.so.2", RTLD_LAZY | RTLD_LOCAL);
  return library ? dlsym(library, name) : nullptr;
}

}  // namespace

void* realNcclFunction(const char* name, const void* caller) {
  void*& function = threadState<Found>()[{name, caller}];
  if (!function) function = search(name, caller);
  return function;
}

}  // namespace memlane
