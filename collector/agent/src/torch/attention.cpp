#include "torch/attention.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "recorder.h"
#include "torch/capture.h"
#include "torch/library.h"
#include "torch/record_function.h"

namespace memlane::torch {
namespace {

// Nested ones included: two or three steps of a small model.
constexpr int kPatienceOperators = 10000;

std::atomic<bool> always{false};
std::atomic<int> patience{kPatienceOperators};

// A forked child leaves the observer alone, since it may have inherited a held lock.
std::atomic<bool> forked{false};

std::mutex mutex;
uint64_t (*addObserver)() = nullptr;
std::atomic<uint64_t> observer{0};

[[gnu::noinline]] void update() {
  if (forked) return;
  const std::lock_guard lock(mutex);
  const bool wanted = operatorsMatter() && (always || patience > 0);
  if (wanted && !observer && addObserver) observer = addObserver();
  if (!wanted && observer) removeCallback(observer.exchange(0));
}

}  // namespace

void startObserving(uint64_t (*add)()) {
  const char* choice = std::getenv("MEMLANE_OPERATORS");
  if (choice && std::string_view(choice) == "always") always = true;
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
  {
    const std::lock_guard lock(mutex);
    addObserver = add;
  }
  update();
}

bool operatorsMatter() { return isRecording() || (isCapturing() && isAttached()); }

bool isObserving() { return observer.load(std::memory_order_relaxed) != 0; }

bool observesAlways() { return always.load(std::memory_order_relaxed); }

void countOperator() {
  if (!operatorsMatter() || (!observesAlways() && --patience <= 0)) update();
}

void renewAttention() {
  patience.store(kPatienceOperators, std::memory_order_relaxed);
  if (!isObserving() && operatorsMatter()) update();
}

// c10::cuda::setCurrentCUDAStream(CUDAStream)
extern "C" [[gnu::hot]] MEMLANE_EXPORT void _ZN3c104cuda20setCurrentCUDAStreamENS0_10CUDAStreamE(abi::Stream stream) {
  MEMLANE_ORIGINAL(_ZN3c104cuda20setCurrentCUDAStreamENS0_10CUDAStreamE, kC10Cuda)(stream);
  if (stream.id == 0 || (observesAlways() && isObserving())) return;
  always = true;
  renewAttention();
}

// c10::cuda::getStreamFromPool(int, DeviceIndex). Work queued between here and the stream's first use can race with it.
extern "C" MEMLANE_EXPORT abi::Stream _ZN3c104cuda17getStreamFromPoolEia(int priority, int8_t device) {
  renewAttention();
  return MEMLANE_ORIGINAL(_ZN3c104cuda17getStreamFromPoolEia, kC10Cuda)(priority, device);
}

}  // namespace memlane::torch
