#include "frameworks/torch/operators/autograd.h"

#include <atomic>

#include "core/flat_map.h"
#include "frameworks/python/stack.h"
#include "frameworks/torch/kernels/attention.h"
#include "frameworks/torch/library.h"

namespace memlane::torch {
namespace {

// Fixed in size and free of locks: a newer key takes an older one's slot, which then has no stack.
template <size_t kSize>
class StackTable {
 public:
  void put(uint64_t key, StackId stack) {
    slots_[key % kSize].store(tag(key) << 32 | stack, std::memory_order_relaxed);
  }

  // The backward pass asks for keys in falling order.
  StackId get(uint64_t key) const {
    constexpr size_t kSlotsAhead = 16;
    __builtin_prefetch(&slots_[(key - kSlotsAhead) % kSize]);
    const uint64_t slot = slots_[key % kSize].load(std::memory_order_relaxed);
    return slot >> 32 == tag(key) ? static_cast<StackId>(slot) : kNoStack;
  }

 private:
  static uint64_t tag(uint64_t key) { return static_cast<uint32_t>(key / kSize); }

  std::atomic<uint64_t> slots_[kSize];
};

StackTable<1 << 16> forwardStacks;
// By PyTorch's number for the thread that called backward(). Usually it ran the forward pass too.
StackTable<256> backwardCalls;
std::atomic<StackId> latestBackwardCall{kNoStack};

// Null until nodes are followed.
std::atomic<uint64_t (*)()> currentThread{nullptr};

thread_local bool runsNodes = false;
thread_local uint64_t forwardThread = 0;

// A thread numbers its nodes in sequence, so they fill consecutive slots.
uint64_t nodeKey(uint64_t thread, int64_t sequence) { return mix(0, thread) + sequence; }

[[gnu::hot, gnu::noinline]] void onNodeCreated(uint64_t sequence) {
  const StackId stack = python::position().stack;
  if (stack != kNoStack) forwardStacks.put(nodeKey(currentThread.load()(), sequence), stack);
}

[[gnu::noinline]] void onBackwardCall() {
  const StackId stack = python::position().stack;
  if (stack == kNoStack) return;
  backwardCalls.put(currentThread.load()(), stack);
  latestBackwardCall = stack;
}

}  // namespace

void followForwardCalls() {
  currentThread = reinterpret_cast<uint64_t (*)()>(findExport(kTorchCpu, "_ZN2at14RecordFunction15currentThreadIdEv"));
}

StackId forwardStackOf(uint64_t thread, int64_t sequence) {
  runsNodes = true;
  forwardThread = thread;
  return sequence < 0 ? kNoStack : forwardStacks.get(nodeKey(thread, sequence));
}

[[gnu::hot]] StackId backwardCallStack() {
  if (!runsNodes) return kNoStack;
  const StackId stack = backwardCalls.get(forwardThread);
  return stack != kNoStack ? stack : latestBackwardCall.load();
}

// at::sequence_number::get_and_increment(), which numbers each new node.
extern "C" [[gnu::hot]] MEMLANE_EXPORT uint64_t _ZN2at15sequence_number17get_and_incrementEv() {
  const uint64_t sequence = MEMLANE_ORIGINAL(_ZN2at15sequence_number17get_and_incrementEv, kTorchCpu)();
  if (currentThread && operatorsMatter()) onNodeCreated(sequence);
  return sequence;
}

// Returned through memory, as the std::vector that it stands for is.
struct Gradients {
  void* words[3];
};

// torch::autograd::Engine::execute(const edge_list&, const variable_list&, bool, bool, bool, const edge_list&)
#define MEMLANE_EXECUTE _ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_IN2at6TensorESaIS9_EEbbbS7_
extern "C" MEMLANE_EXPORT Gradients MEMLANE_EXECUTE(void* engine, const void* roots, const void* inputs, bool keepGraph,
                                                    bool createGraph, bool accumulate, const void* outputs) {
  if (currentThread && operatorsMatter()) onBackwardCall();
  return MEMLANE_ORIGINAL(MEMLANE_EXECUTE, kTorchCpu)(engine, roots, inputs, keepGraph, createGraph, accumulate,
                                                      outputs);
}

// The same with one more flag, as in PyTorch 2.16.
#define MEMLANE_EXECUTE_216 \
  _ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_IN2at6TensorESaIS9_EEbbbS7_b
extern "C" MEMLANE_EXPORT Gradients MEMLANE_EXECUTE_216(void* engine, const void* roots, const void* inputs,
                                                        bool keepGraph, bool createGraph, bool accumulate,
                                                        const void* outputs, bool strict) {
  if (currentThread && operatorsMatter()) onBackwardCall();
  return MEMLANE_ORIGINAL(MEMLANE_EXECUTE_216, kTorchCpu)(engine, roots, inputs, keepGraph, createGraph, accumulate,
                                                          outputs, strict);
}

}  // namespace memlane::torch
