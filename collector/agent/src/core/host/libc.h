// The C library's own definitions of the functions that the agent interposes.
#pragma once

#include <dlfcn.h>
#include <signal.h>

#include <atomic>

namespace memlane::host {

// Looked up as the agent loads, since a signal handler may not call dlsym; or sooner, for an earlier constructor.
template <class Function>
class Next {
 public:
  constexpr explicit Next(const char* name) : name_(name) {}

  Function* get() {
    void* found = found_.load(std::memory_order_relaxed);
    if (!found) found_.store(found = dlsym(RTLD_NEXT, name_), std::memory_order_relaxed);
    return reinterpret_cast<Function*>(found);
  }

 private:
  const char* name_;
  std::atomic<void*> found_{nullptr};
};

// Defines next_NAME.
#define MEMLANE_NEXT(name, ...)                                 \
  inline ::memlane::host::Next<__VA_ARGS__> next_##name{#name}; \
  [[gnu::constructor]] static void find_##name() {              \
    if (!next_##name.get()) dlerror();                          \
  }

MEMLANE_NEXT(mprotect, int(void*, size_t, int))
MEMLANE_NEXT(sigaction, int(int, const struct sigaction*, struct sigaction*))
MEMLANE_NEXT(pthread_sigmask, int(int, const sigset_t*, sigset_t*))

}  // namespace memlane::host
