// State for each thread that, unlike a thread_local with a destructor, may be used during exit.
#pragma once

#include <pthread.h>

namespace memlane {

template <typename State>
class PerThread {
 public:
  // Null until this thread has called get().
  static State* peek() { return state_; }

  static State& get() { return state_ ? *state_ : create(); }

 private:
  [[gnu::noinline]] static State& create() {
    static const pthread_key_t key = [] {
      pthread_key_t created;
      pthread_key_create(&created, [](void* state) {
        state_ = nullptr;
        delete static_cast<State*>(state);
      });
      return created;
    }();
    state_ = new State();
    pthread_setspecific(key, state_);
    return *state_;
  }

  static inline thread_local State* state_ = nullptr;
};

}  // namespace memlane
