#include "frameworks/torch/operators/nodes.h"

#include <algorithm>
#include <atomic>

#include "core/flat_map.h"
#include "core/shared_state.h"
#include "core/symbols.h"
#include "frameworks/python/foreign.h"
#include "frameworks/torch/abi.h"
#include "frameworks/torch/kernels/attention.h"
#include "frameworks/torch/library.h"
#include "frameworks/torch/operators/autograd.h"
#include "frameworks/torch/virtual_methods.h"

namespace memlane::torch {
namespace {

// A std::string that the program's own operator new has filled. Its constructor has it returned in place, as one is.
struct ForeignString {
  ForeignString(const ForeignString&);
  char* data;
  size_t size;
  char local[16];
};

struct {
  int (*currentGraphTask)();
  void (*operatorDelete)(void* memory);
  size_t nameSlot;
  int sequenceOffset;
} engine;
std::atomic<bool> following{false};

struct Label {
  StackId stack;
  StringId name;
};

// By the node's type and the stack beneath it.
struct Labels : Cache<Label> {};

thread_local Node current{};

[[gnu::noinline]] Label internLabel(StackId caller, const void* node, uint64_t key) {
  using NameMethod = ForeignString (*)(const void* node);
  const ForeignString name = fieldAt<NameMethod*>(node, 0)[engine.nameSlot](node);
  Label label{kNoStack, internString({name.data, name.size})};
  if (name.data != name.local) engine.operatorDelete(name.data);
  if (caller != kNoStack) {
    label.stack = internStack(caller, internFrame(internString("autograd"), 0, label.name, Language::Operator));
  }
  // One type stands for all the functions that are written in Python.
  if (typeNameOf(node).find("PyNode") == std::string_view::npos) threadState<Labels>().put(key, label);
  return label;
}

Label labelOf(StackId caller, const void* node) {
  const uint64_t key = mix(mix(0, fieldAt<uintptr_t>(node, 0)), caller);
  const Label* known = threadState<Labels>().find(key);
  return known ? *known : internLabel(caller, node, key);
}

[[gnu::hot, gnu::noinline]] void beginNode(const void* node, const void* frame) {
  const auto thread = fieldAt<uint64_t>(node, engine.sequenceOffset + abi::kNodeSequenceToThread);
  const StackId forward = forwardStackOf(thread, fieldAt<int64_t>(node, engine.sequenceOffset));
  const Label label = labelOf(forward != kNoStack ? forward : backwardCallStack(), node);
  current = {forward, label.stack, label.name, 0, frame};
}

}  // namespace

void followNodes() {
  constexpr size_t kSlotsSearched = 16;
  void** table;
  void* nameMethod;
  if (!lookUp(table, kTorchCpu, "_ZTVN5torch8autograd4NodeE") ||
      !lookUp(nameMethod, kTorchCpu, "_ZNK5torch8autograd4Node4nameB5cxx11Ev") ||
      !lookUp(engine.currentGraphTask, kTorchCpu, "_ZN5torch8autograd25get_current_graph_task_idEv") ||
      !(memlane::lookUp(engine.operatorDelete, RTLD_DEFAULT, "_ZdlPv") ||
        lookUp(engine.operatorDelete, kTorchCpu, "_ZdlPv"))) {
    return;
  }
  void** slots = table + abi::kTablePrefix;
  engine.nameSlot = std::find(slots, slots + kSlotsSearched, nameMethod) - slots;
  engine.sequenceOffset = abi::nodeSequenceOffset(version());
  following = engine.nameSlot < kSlotsSearched;
}

Node* currentNode(bool inPython) {
  // A node that threw was not seen to return.
  if (inPython && current.frame && engine.currentGraphTask() < 0) current.frame = nullptr;
  return current.stack != kNoStack && (current.frame || !inPython) ? &current : nullptr;
}

StringId runningNodeName() { return current.frame ? current.name : 0; }

// torch::autograd::Engine::evaluate_function(shared_ptr<GraphTask>&, Node*, InputBuffer&, const
// shared_ptr<ReadyQueue>&)
#define MEMLANE_EVALUATE_FUNCTION \
  _ZN5torch8autograd6Engine17evaluate_functionERSt10shared_ptrINS0_9GraphTaskEEPNS0_4NodeERNS0_11InputBufferERKS2_INS0_10ReadyQueueEE
extern "C" [[gnu::hot]] MEMLANE_EXPORT void MEMLANE_EVALUATE_FUNCTION(void* self, void* task, const void* node,
                                                                      void* inputs, const void* queue) {
  const Node outer = current;
  if (following && operatorsMatter()) beginNode(node, &outer);
  MEMLANE_ORIGINAL(MEMLANE_EVALUATE_FUNCTION, kTorchCpu)(self, task, node, inputs, queue);
  // A node may run a backward pass of its own, as checkpointing does. Stacks grow downwards.
  if (outer.frame > &outer) {
    current = outer;
  } else {
    current.frame = nullptr;
  }
}

}  // namespace memlane::torch
