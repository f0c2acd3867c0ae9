#include "frameworks/torch/holders/graphs.h"

#include <atomic>

#include "frameworks/python/foreign.h"
#include "frameworks/torch/abi.h"
#include "frameworks/torch/holders/large_blocks.h"
#include "frameworks/torch/library.h"
#include "frameworks/torch/operators/tensors.h"

namespace memlane::torch {
namespace {

constexpr size_t kMostNodes = 1'000'000;

struct {
  uint64_t (*nextSequence)();
  uint64_t (*currentThread)();
  const char* (*nodeOf)(const char* const* tensor);
  int sequenceOffset;
} autograd;
std::atomic<bool> following{false};

uint64_t nodeKey(uint64_t thread, uint64_t sequence) { return mix(0, thread) + sequence; }

// A node is made just before it saves its operator's inputs and outputs.
[[gnu::hot]] void onSaved(const char* tensor) {
  if (!following) return;
  const Storage storage = storageOf(tensor);
  if (storage.bytes < kLargeBlockBytes || !isAttached()) return;
  markSaved(storage.address, nodeKey(autograd.currentThread(), autograd.nextSequence() - 1));
}

}  // namespace

void followSavedTensors() {
  autograd.sequenceOffset = abi::nodeSequenceOffset(version());
  if (abi::knowsEdges(version())) {
    lookUp(autograd.nodeOf, kTorchCpu, "_ZN5torch8autograd4impl14grad_fn_unsafeERKN2at6TensorE");
  }
  following = lookUp(autograd.nextSequence, kTorchCpu, "_ZN2at15sequence_number4peekEv") &&
              lookUp(autograd.currentThread, kTorchCpu, "_ZN2at14RecordFunction15currentThreadIdEv");
}

std::vector<uint64_t> GraphWalk::newNodes(const char* tensor) {
  std::vector<uint64_t> keys;
  std::vector<const char*> waiting{autograd.nodeOf ? autograd.nodeOf(&tensor) : nullptr};
  while (!waiting.empty() && seen_.size() < kMostNodes) {
    const char* node = waiting.back();
    waiting.pop_back();
    if (!node || seen_.find(reinterpret_cast<uintptr_t>(node))) continue;
    seen_.put(reinterpret_cast<uintptr_t>(node), true);
    const char* sequence = node + autograd.sequenceOffset;
    keys.push_back(nodeKey(fieldAt<uint64_t>(sequence, abi::kNodeSequenceToThread), fieldAt<uint64_t>(sequence, 0)));
    const char* end = fieldAt(sequence, abi::kNodeSequenceToEdges + sizeof(void*));
    for (const char* edge = fieldAt(sequence, abi::kNodeSequenceToEdges); edge < end; edge += abi::kEdgeSize) {
      waiting.push_back(fieldAt(edge, 0));
    }
  }
  return keys;
}

// torch::autograd::SavedVariable::SavedVariable(const Tensor&, bool, bool)
#define MEMLANE_SAVE_TENSOR _ZN5torch8autograd13SavedVariableC1ERKN2at6TensorEbb
extern "C" [[gnu::hot]] MEMLANE_EXPORT void MEMLANE_SAVE_TENSOR(void* self, const char* const* tensor, bool isOutput,
                                                                bool isInPlaceOnView) {
  onSaved(*tensor);
  MEMLANE_ORIGINAL(MEMLANE_SAVE_TENSOR, kTorchCpu)(self, tensor, isOutput, isInPlaceOnView);
}

}  // namespace memlane::torch
