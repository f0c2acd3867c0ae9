#include "python/stack.h"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <string>

#include "python/code.h"
#include "python/foreign.h"
#include "shared_state.h"

namespace memlane::python {
namespace {

// Of a deeper stack, the innermost frames are kept.
constexpr size_t kMaxDepth = 512;

// None of these functions needs the GIL; faulthandler calls them from signal handlers.
struct Interpreter {
  Layout layout;
  const char* codeType;
  int (*isInitialized)();
  const char* (*threadState)();
  int (*lineAt)(const void* code, int byteOffset);
};

std::atomic<const Interpreter*> interpreter{nullptr};

struct Place {
  const char* code;
  // An index in 3.10, an address later.
  int64_t instruction;
  uint64_t key;
};

// Direct-mapped, so its size is fixed. A miss only costs asking the recorder again.
template <size_t kSize>
class IdCache {
 public:
  template <typename Intern>
  uint32_t get(uint64_t key, Intern intern) {
    Entry& entry = entries_[key % kSize];
    if (entry.key != key || !entry.id) entry = {key, intern()};
    return entry.id;
  }

 private:
  struct Entry {
    uint64_t key;
    uint32_t id;
  };
  std::array<Entry, kSize> entries_{};
};

struct Walker {
  std::array<Place, kMaxDepth> innermostFirst;
  // The last stack, outermost first: the next one usually shares most of it.
  std::array<std::pair<uint64_t, StackId>, kMaxDepth> last;
  size_t lastDepth = 0;
  IdCache<4096> frames;
  IdCache<8192> stacks;
};

FrameId internPlace(const Interpreter& python, const Place& place) {
  const Layout& layout = python.layout;
  const char* code = place.code;
  if (fieldAt(code, kObjectType) != python.codeType) return kHiddenFrame;
  int64_t unit = place.instruction;
  int64_t firstUnit = 0;
  if (layout.codeFirstTraceable != kAbsent) {
    unit = (place.instruction - reinterpret_cast<int64_t>(code + layout.codeSize)) / kCodeUnitBytes;
    firstUnit = fieldAt<int>(code, layout.codeFirstTraceable);
    if (unit >= fieldAt<int64_t>(code, kObjectLength)) return kHiddenFrame;
  }
  // A frame that has not started is left out of tracebacks too.
  if (unit < firstUnit) return kHiddenFrame;
  return internCodeFrame(layout, code, python.lineAt(code, static_cast<int>(unit) * kCodeUnitBytes));
}

const char* innermostFrame(const Interpreter* python) {
  // Finalisation frees the frames of daemon threads that are still running.
  const char* thread = python && python->isInitialized() ? python->threadState() : nullptr;
  if (!thread) return nullptr;
  const char* frame = fieldAt(thread, python->layout.threadFrame);
  return frame && python->layout.cframeFrame != kAbsent ? fieldAt(frame, python->layout.cframeFrame) : frame;
}

// Code objects are rarely in the processor's cache, so this reads only a version number from each.
size_t readPlaces(const Interpreter& python, const char* frame, Place* places, size_t capacity) {
  constexpr uintptr_t kReferenceTags = 7;
  const Layout layout = python.layout;
  size_t depth = 0;
  for (; frame && depth < capacity; frame = fieldAt(frame, layout.frameCaller)) {
    if (layout.frameOwner != kAbsent && frame[layout.frameOwner] >= kFirstShimOwner) continue;
    const auto* code = reinterpret_cast<const char*>(fieldAt<uintptr_t>(frame, layout.frameCode) & ~kReferenceTags);
    if (!code) continue;
    uint64_t identity = layout.codeVersion != kAbsent ? fieldAt<uint32_t>(code, layout.codeVersion) : 0;
    if (!identity && fieldAt(code, kObjectType) == python.codeType) identity = codeFingerprint(python.layout, code);
    const int64_t instruction = layout.codeFirstTraceable != kAbsent ? fieldAt<int64_t>(frame, layout.frameInstruction)
                                                                     : fieldAt<int>(frame, layout.frameInstruction);
    places[depth++] = {code, instruction, mix(mix(mix(0, identity), reinterpret_cast<uintptr_t>(code)), instruction)};
  }
  return depth;
}

template <typename Symbol>
bool lookUp(Symbol& symbol, const char* name) {
  symbol = reinterpret_cast<Symbol>(dlsym(RTLD_DEFAULT, name));
  return symbol != nullptr;
}

}  // namespace

void findInterpreter() {
  const char* (*getVersion)();
  Interpreter found{};
  if (!lookUp(getVersion, "Py_GetVersion")) return;
  const std::string version = getVersion();
  int minor = 0;
  const bool complete = std::sscanf(version.c_str(), "3.%d", &minor) == 1 && lookUp(found.codeType, "PyCode_Type") &&
                        lookUp(found.isInitialized, "Py_IsInitialized") &&
                        lookUp(found.threadState, "PyGILState_GetThisThreadState") &&
                        lookUp(found.lineAt, "PyCode_Addr2Line");
  for (const Layout& layout : kLayouts) {
    // Free-threaded and reference-tracing builds have longer object headers, and so fail the size check.
    if (complete && layout.minorVersion == minor &&
        fieldAt<int64_t>(found.codeType, kTypeBasicSize) == layout.codeSize) {
      found.layout = layout;
      interpreter.store(new Interpreter(found), std::memory_order_release);
      return;
    }
  }
  note(NoteKind::Notice, "Stacks show native frames only: this build of Python " +
                             version.substr(0, version.find(' ')) +
                             " cannot be read. Python stacks need CPython 3.10 to 3.14 with the GIL.");
}

uint64_t innermostInstruction() {
  const Interpreter* python = interpreter.load(std::memory_order_acquire);
  const char* frame = innermostFrame(python);
  Place place;
  return frame && readPlaces(*python, frame, &place, 1) ? place.key : 0;
}

StackId stack() {
  const Interpreter* python = interpreter.load(std::memory_order_acquire);
  const char* frame = innermostFrame(python);
  if (!frame) return kNoStack;

  Walker& walker = threadState<Walker>();
  const size_t depth = readPlaces(*python, frame, walker.innermostFirst.data(), kMaxDepth);
  StackId stack = kNoStack;
  bool shared = true;
  for (size_t level = 0; level < depth; ++level) {
    const Place& place = walker.innermostFirst[depth - 1 - level];
    shared = shared && level < walker.lastDepth && walker.last[level].first == place.key;
    if (!shared) {
      const auto extend = [&] {
        const FrameId frameId = walker.frames.get(place.key, [&] { return internPlace(*python, place); });
        return frameId == kHiddenFrame ? stack : internStack(stack, frameId);
      };
      walker.last[level] = {place.key, walker.stacks.get(mix(place.key, stack), extend)};
    }
    stack = walker.last[level].second;
  }
  walker.lastDepth = stack == kNoStack ? 0 : depth;
  return stack;
}

}  // namespace memlane::python
