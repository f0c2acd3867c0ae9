#include "frameworks/torch/kernels/attention.h"

#include <atomic>
#include <cstdlib>
#include <string_view>

#include "core/recorder.h"
#include "frameworks/torch/abi.h"
#include "frameworks/torch/kernels/capture.h"
#include "frameworks/torch/library.h"

namespace memlane::torch {
namespace {

// Observation ends after so many bring nothing new. Nested ones included: two or three steps of a small model.
constexpr int kOperatorsToObserve = 10000;

std::atomic<bool> always{false};
std::atomic<bool> neverRests{false};
std::atomic<int> operatorsLeft{kOperatorsToObserve};
std::atomic<bool> started{false};
std::atomic<bool> observing{false};

}  // namespace

void startObserving() {
  const char* choice = std::getenv("MEMLANE_OPERATORS");
  if (isDeep() || (choice && std::string_view(choice) == "always")) neverRests = always = true;
  started = observing = true;
}

bool hasStartedObserving() { return started; }

bool operatorsMatter() { return isRecording() || (isCapturing() && isAttached()); }

bool isObserving() { return observing.load(std::memory_order_relaxed); }

bool isLearningNames() { return isObserving() && operatorsLeft.load(std::memory_order_relaxed) > 0; }

bool observesAlways() { return always.load(std::memory_order_relaxed); }

[[gnu::hot]] bool countOperator() {
  if (!neverRests && isLearningNames()) --operatorsLeft;
  if (operatorsMatter() && (observesAlways() || isLearningNames())) return true;
  observing = false;
  return false;
}

void renewAttention() {
  operatorsLeft.store(kOperatorsToObserve, std::memory_order_relaxed);
  if (!isObserving() && started && operatorsMatter()) observing = true;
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
