// Unwinding by DWARF costs about a microsecond a frame. But nearly every function has one frame size
// at a given return address, so sizes learnt from one slow walk let later walks hop up the stack.
#include "core/stacks/native_stack.h"

#include <unwind.h>

#include <utility>

#include "core/flat_map.h"
#include "core/log/interning.h"
#include "core/shared_state.h"
#include "core/stacks/modules.h"

namespace memlane {
namespace {

constexpr size_t kMaxDepth = 256;

struct Activation {
  uintptr_t returnAddress;
  // The stack pointer once the call has returned there.
  uintptr_t stackPointer;
};

struct Site {
  uintptr_t frameBytes;
  // 0 for a frame that is left out.
  FrameId frame;
};

struct Known {
  FlatMap<Site> sites;
  Cache<StackId> stacksByHash;
};

// A hop by a wrong size (after alloca, say) will not arrive at exactly this.
thread_local Activation outermost{0, 0};
thread_local StackId borrowed = kNoStack;

std::vector<Activation> unwind() {
  std::vector<Activation> found;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& list = *static_cast<std::vector<Activation>*>(data);
        if (uintptr_t address = _Unwind_GetIP(context)) list.push_back({address, _Unwind_GetCFA(context)});
        return list.size() < kMaxDepth ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &found);
  return found;
}

bool hop([[maybe_unused]] Activation at, [[maybe_unused]] StackId& stack) {
#ifdef __x86_64__
  // On a fibre's stack, the way to `outermost` may cross unmapped memory.
  constexpr uintptr_t kMaxStackBytes = 1 << 20;
  if (outermost.stackPointer - at.stackPointer > kMaxStackBytes) return false;
  Lock lock;
  Known& known = processState<Known>();
  uint64_t hash = mix(0, at.returnAddress);
  while (at.stackPointer < outermost.stackPointer) {
    const Site* site = known.sites.find(at.returnAddress);
    if (!site || site->frameBytes == 0) return false;
    at.stackPointer += site->frameBytes;
    if (at.stackPointer > outermost.stackPointer) return false;
    at.returnAddress = reinterpret_cast<const uintptr_t*>(at.stackPointer)[-1];
    hash = mix(hash, at.returnAddress);
  }
  const StackId* found = known.stacksByHash.find(hash);
  if (found) stack = *found;
  return found;
#else
  return false;
#endif
}

FrameId learn(uintptr_t returnAddress, uintptr_t frameBytes) {
  Known& known = processState<Known>();
  {
    Lock lock;
    if (Site* site = known.sites.find(returnAddress)) {
      site->frameBytes = frameBytes;
      return site->frame;
    }
  }
  Module module = moduleHolding(returnAddress);
  bool shown = !module.path.empty() && !isBeneathProgram(module);
  // One byte back lies within the call, and so on its line.
  FrameId frame = shown ? internNativeFrame(module.path, returnAddress - 1 - module.loadBias) : 0;
  Lock lock;
  known.sites.put(returnAddress, {frameBytes, frame});
  return frame;
}

StackId walk(Activation start) {
  std::vector<Activation> calls = unwind();
  size_t first = 0;
  while (first < calls.size() && calls[first].stackPointer < start.stackPointer) first++;
  if (first == calls.size()) return kNoStack;
  StackId stack = kNoStack;
  for (size_t i = calls.size(); i-- > first;) {
    uintptr_t frameBytes = i + 1 < calls.size() ? calls[i + 1].stackPointer - calls[i].stackPointer : 0;
    stack = internStack(stack, learn(calls[i].returnAddress, frameBytes));
  }
  uint64_t hash = 0;
  for (size_t i = first; i < calls.size(); i++) hash = mix(hash, calls[i].returnAddress);
  outermost = calls.back();
  Lock lock;
  processState<Known>().stacksByHash.put(hash, stack);
  return stack;
}

}  // namespace

__attribute__((noinline)) StackId nativeStack() {
  if (MEMLANE_RARELY(borrowed)) return borrowed;
  Activation caller{reinterpret_cast<uintptr_t>(__builtin_return_address(0)),
                    reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa())};
  StackId stack = kNoStack;
  return hop(caller, stack) ? stack : walk(caller);
}

StackId borrowStack(StackId stack) { return std::exchange(borrowed, stack); }

std::vector<uintptr_t> nativeCallers() {
  std::vector<uintptr_t> addresses;
  for (const Activation& call : unwind()) addresses.push_back(call.returnAddress);
  return addresses;
}

StackId callerStack() {
  StackId python = frameworks::pythonStack();
  return python ? python : nativeStack();
}

StackId currentStack() { return isRecording() ? callerStack() : kNoStack; }

}  // namespace memlane
