// Having the dispatcher box every argument is the dearest part of following operators, and work on one stream
// cannot race. So arguments are collected for a program's first operators, which covers a short script
// whole, and then only once it makes a second stream current.
#include <atomic>
#include <mutex>

#include "recorder.h"
#include "torch/library.h"
#include "torch/record_function.h"

namespace memlane::torch {
namespace {

constexpr int kOpeningOperators = 20000;

std::atomic<bool> usesStreams{false};
std::atomic<int> operatorsSeen{0};

std::mutex mutex;
bool started = false;
uint64_t callback = 0;

void update();

void onStart(const abi::RecordFunction*) {
  if (!usesStreams.load(std::memory_order_relaxed) && ++operatorsSeen == kOpeningOperators && isAttached()) update();
}

void onEnd(const abi::RecordFunction*) {}

[[gnu::noinline]] void update() {
  const std::lock_guard lock(mutex);
  const bool wanted = started && (usesStreams || operatorsSeen < kOpeningOperators);
  if (wanted && !callback) callback = observe<onStart, onEnd>(abi::Scope::Function, true);
  if (!wanted && callback) removeCallback(std::exchange(callback, 0));
}

}  // namespace

void startCollectingInputs() {
  {
    const std::lock_guard lock(mutex);
    started = true;
  }
  update();
}

// c10::cuda::setCurrentCUDAStream(CUDAStream)
extern "C" MEMLANE_EXPORT void _ZN3c104cuda20setCurrentCUDAStreamENS0_10CUDAStreamE(abi::Stream stream) {
  MEMLANE_ORIGINAL(_ZN3c104cuda20setCurrentCUDAStreamENS0_10CUDAStreamE, kC10Cuda)(stream);
  if (stream.id != 0 && !usesStreams.load(std::memory_order_relaxed) && !usesStreams.exchange(true)) update();
}

}  // namespace memlane::torch
