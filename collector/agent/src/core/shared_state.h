// The one lock, and storage that outlives static destructors, since hooks keep running during exit.
#pragma once

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

#define MEMLANE_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), true)
#define MEMLANE_RARELY(condition) __builtin_expect(static_cast<bool>(condition), false)

namespace memlane {

// Guards the log and all that the recorder remembers. Whoever holds it must not call the driver or
// the dynamic loader: both may be waiting for a thread that is about to enter a hook.
// Releasing a mutex would wait for the log's bytes to reach the cache; releasing this is a plain store.
class Lock {
 public:
  Lock() {
    if (MEMLANE_LIKELY(depth_++ == 0) && MEMLANE_RARELY(held_.exchange(true, std::memory_order_acquire))) wait();
  }
  ~Lock() {
    if (MEMLANE_LIKELY(--depth_ == 0)) held_.store(false, std::memory_order_release);
  }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

  // For a signal handler, which may have interrupted the holder. Waits a little for any other.
  [[gnu::cold]] static bool isObtainable() {
    constexpr unsigned kMaxWaitMs = 200;
    for (unsigned waited = 0; depth_ == 0 && waited < kMaxWaitMs; waited++) {
      if (!held_.load(std::memory_order_relaxed)) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return false;
  }

 private:
  // A holder that outlasts the spins is growing the file, or has lost its processor.
  [[gnu::cold, gnu::noinline]] static void wait() {
    constexpr unsigned kSpins = 4096;
    for (unsigned tries = 0;
         held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire);) {
      if (++tries > kSpins) std::this_thread::sleep_for(std::chrono::microseconds(20));
    }
  }

  alignas(64) static inline std::atomic<bool> held_{false};
  static inline thread_local unsigned depth_ = 0;
};

template <class State>
[[gnu::always_inline]] inline State& processState() {
  static union Lasting {
    State state;
    [[gnu::cold, gnu::noinline]] Lasting() : state() {}
    ~Lasting() {}
  } lasting;
  return lasting.state;
}

template <class State>
inline thread_local State* currentThreadState = nullptr;

template <class State>
[[gnu::cold, gnu::noinline]] State& createThreadState() {
  static const pthread_key_t key = [] {
    pthread_key_t created;
    pthread_key_create(&created, [](void* ended) {
      currentThreadState<State> = nullptr;
      delete static_cast<State*>(ended);
    });
    return created;
  }();
  pthread_setspecific(key, currentThreadState<State> = new State());
  return *currentThreadState<State>;
}

// Unlike a thread_local object, this is still usable from the main thread's exit handlers.
template <class State>
[[gnu::always_inline]] inline State& threadState() {
  State* state = currentThreadState<State>;
  return state ? *state : createThreadState<State>();
}

}  // namespace memlane
