#include "core/host/access_queue.h"

#include <unwind.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "core/host/pages.h"
#include "core/log/interning.h"
#include "core/log/records.generated.h"
#include "core/stacks/modules.h"

namespace memlane::host {
namespace {

constexpr uint64_t kCapacity = 256;

struct Entry {
  std::atomic<bool> ready{false};
  Range bytes;
  // Unknown for a gap.
  Mode mode{};
  const char* name = nullptr;
  NativeCalls calls{};
  size_t pythonBytes = 0;
  char pythonStack[8192]{};
};

Entry entries[kCapacity];
std::atomic<uint64_t> claimed{0}, written{0};
std::atomic<bool> overflowed{false};
std::mutex writing;

Entry* claim(Range bytes, Mode mode) {
  uint64_t next = claimed;
  do {
    if (next >= written + kCapacity) return overflowed = true, nullptr;
  } while (!claimed.compare_exchange_weak(next, next + 1));
  Entry& entry = entries[next % kCapacity];
  entry.bytes = bytes;
  entry.mode = mode;
  return &entry;
}

StackId internCalls(const NativeCalls& calls) {
  StackId stack = kNoStack;
  for (size_t i = calls.count; i-- > 0;) {
    const Module module = moduleHolding(calls.addresses[i]);
    if (module.path.empty() || isBeneathProgram(module)) continue;
    stack = internStack(stack, internNativeFrame(module.path, calls.addresses[i] - module.loadBias));
  }
  return stack;
}

void write(const Entry& entry) {
  const Range bytes = entry.bytes;
  if (entry.mode == Mode::Unknown) return records::hostUnwatched(bytes.start, bytes.size(), WatchGap::Lapse);
  StackId stack = frameworks::internCopiedStack({entry.pythonStack, entry.pythonBytes});
  if (stack == kNoStack) stack = internCalls(entry.calls);
  const StringId name = entry.name ? internString(entry.name) : 0;
  records::hostAccess(bytes.start, bytes.size(), entry.mode, /*dense=*/true, /*declared=*/false, name, stack);
}

}  // namespace

void findNativeCalls(NativeCalls& calls, uintptr_t interrupted) {
  struct Walk {
    NativeCalls& calls;
    uintptr_t awaited;
  } walk{calls, interrupted};
  if (interrupted) calls.addresses[calls.count++] = interrupted;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        auto& [calls, awaited] = *static_cast<Walk*>(data);
        const uintptr_t address = _Unwind_GetIP(context);
        // One byte back from a return address lies within the call, and so on its line.
        if (!awaited && address) calls.addresses[calls.count++] = address - 1;
        if (address == awaited) awaited = 0;
        return calls.count < NativeCalls::kMaxDepth ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
}

void queueAccess(Range bytes, bool writes, const char* name, const NativeCalls& calls) {
  if (Entry* entry = claim(bytes, writes ? Mode::Write : Mode::Read)) {
    entry->name = name;
    entry->calls = calls;
    entry->pythonBytes = frameworks::copyPythonStack(entry->pythonStack, sizeof entry->pythonStack);
    entry->ready = true;
  }
  queueGap(spendWatches(bytes, writes));
}

void queueGap(Range bytes) {
  if (Entry* entry = bytes.empty() ? nullptr : claim(bytes, Mode::Unknown)) entry->ready = true;
}

void writeQueuedAccesses() {
  if (written == claimed) return;
  // A thread must not go on to log later work while another still holds its access.
  const std::lock_guard lock(writing);
  for (uint64_t last = claimed; written < last; ++written) {
    Entry& entry = entries[written % kCapacity];
    while (!entry.ready) std::this_thread::yield();
    if (isRecording()) write(entry);
    entry.ready = false;
  }
  if (overflowed.exchange(false)) records::hostUnwatched(0, kAllMemory.size(), WatchGap::Lapse);
}

}  // namespace memlane::host
