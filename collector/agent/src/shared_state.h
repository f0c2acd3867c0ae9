// The one lock, and storage that outlives static destructors, since hooks keep running during exit.
#pragma once

#include <pthread.h>

namespace memlane {

// Guards the log and all that the recorder remembers. Whoever holds it must not call the driver or
// the dynamic loader: both may be waiting for a thread that is about to enter a hook.
class Lock {
 public:
  Lock() { pthread_mutex_lock(&mutex_); }
  ~Lock() { pthread_mutex_unlock(&mutex_); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  static inline pthread_mutex_t mutex_ = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
};

template <class State>
State& processState() {
  static State* const state = new State();
  return *state;
}

// Unlike a thread_local object, this is still usable from the main thread's exit handlers.
template <class State>
State& threadState() {
  static thread_local State* state = nullptr;
  if (state) return *state;
  static const pthread_key_t key = [] {
    pthread_key_t created;
    pthread_key_create(&created, [](void* ended) {
      state = nullptr;
      delete static_cast<State*>(ended);
    });
    return created;
  }();
  state = new State();
  pthread_setspecific(key, state);
  return *state;
}

}  // namespace memlane
