// What the recorder asks of the frameworks, and the moment at which PyTorch is hooked.
#include "core/recorder.h"
#include "core/shared_state.h"
#include "frameworks/class_pools.h"
#include "frameworks/cupy/cupy_arrays.h"
#include "frameworks/python/stack.h"
#include "frameworks/torch/kernels/accesses.h"
#include "frameworks/torch/kernels/conventions.h"
#include "frameworks/torch/kernels/declared.h"
#include "frameworks/torch/labels/naming.h"
#include "frameworks/torch/labels/scopes.h"
#include "frameworks/torch/library.h"
#include "frameworks/torch/memory/allocators.h"
#include "frameworks/torch/operators/autograd.h"
#include "frameworks/torch/operators/operators.h"

namespace memlane {

// Its low byte, which names PyTorch's families of kernels, is zero.
constexpr uint32_t kCupyArrays = 1u << 31;

// For a framework's own thread, which runs no Python.
static StackId workerStack() {
  const StackId backwardCall = torch::backwardCallStack();
  return backwardCall != kNoStack ? backwardCall : runningOpStack();
}

void frameworks::initialise() {
  python::findInterpreter();
  // Memory can be pinned before PyTorch initialises its devices.
  torch::hookPinnedAllocator();
  hookNewLibraries();
}

StackId frameworks::pythonStack() {
  const StackId own = python::position().stack;
  return own != kNoStack ? own : workerStack();
}

size_t frameworks::copyPythonStack(char* copy, size_t room) { return python::copyStack(copy, room); }

StackId frameworks::internCopiedStack(std::string_view copy) { return python::internCopiedStack(copy); }

uint32_t frameworks::classify(const Kernel& kernel) {
  if (const uint32_t convention = torch::conventionOf(kernel)) {
    torch::noteIfOperatorsAreUnseen();
    return convention;
  }
  return python::mayTakeCupyArrays(kernel) ? kCupyArrays : 0;
}

bool frameworks::declaresAccesses(const Kernel& kernel) {
  return torch::declaresAccesses(kernel, threadState<torch::Calls>());
}

void frameworks::findUsedParts(const Work& work, UsedParts& parts) { torch::findUsedSlots(work, parts); }

[[gnu::hot]] void frameworks::annotate(Work& work) {
  const python::Position position = python::position();
  if (!work.stack) work.stack = position.stack ? position.stack : workerStack();
  if (!work.operatorName) work.operatorName = runningOpName();
  torch::Calls& calls = threadState<torch::Calls>();
  const bool builtIn = !work.operatorName && torch::joinsScopes() && torch::nameWork(work, position.instruction, calls);
  if (work.kernel && work.kernel->convention == kCupyArrays && !builtIn) python::refineCupyArrays(work);
  if (work.kernel) torch::refineAccesses(work, calls, builtIn);
  torch::markAccessed(work, calls);
}

// c10::cuda::device_count_ensure_non_zero(), which PyTorch calls just before it initialises its allocator.
extern "C" MEMLANE_EXPORT int8_t _ZN3c104cuda28device_count_ensure_non_zeroEv() {
  const int8_t devices = MEMLANE_ORIGINAL(_ZN3c104cuda28device_count_ensure_non_zeroEv, torch::kC10Cuda)();
  if (isAttached()) {
    if (static std::atomic<bool> noted{false}; !noted.exchange(true)) noteVersion("PyTorch", torch::releaseName());
    torch::hookDeviceAllocator();
    torch::hookPinnedAllocator();
    torch::hookOperators();
  }
  return devices;
}

}  // namespace memlane
