#include "frameworks/python/stack.h"

#include <atomic>
#include <cstdio>
#include <optional>
#include <string>
#include <utility>

#include "core/flat_map.h"
#include "core/shared_state.h"
#include "core/symbols.h"
#include "frameworks/python/code.h"
#include "frameworks/python/foreign.h"

namespace memlane::python {
namespace {

// Of a deeper stack, the innermost frames are kept.
constexpr size_t kMaxDepth = 512;

// None of these functions needs the GIL; faulthandler calls them from signal handlers.
struct Interpreter {
  char* codeType;
  void (*freeCode)(void* code);
  int (*isInitialized)();
  const char* (*threadState)();
  int (*lineAt)(const void* code, int byteOffset);
};

Interpreter python;
// The walk for the interpreter's release. Null until there is one that can be read.
std::atomic<Position (*)()> walk{nullptr};
const Layout* chosenLayout = nullptr;
std::atomic<uint64_t> codesFreed{0};

struct Place {
  const char* code;
  // An index in 3.10, an address later.
  int64_t instruction;
  uint64_t key;
};

struct Known {
  // By `addressHash`.
  Cache<Position> recent;
  // By the hash of all of a stack's places.
  Cache<StackId> stacks;
  Cache<FrameId> frames;
};

// Nothing for a frame that is left out.
std::optional<int> lineOf(const Layout& layout, const Place& place) {
  const char* code = place.code;
  if (fieldAt(code, kObjectType) != python.codeType) return {};
  int64_t unit = place.instruction;
  int64_t firstUnit = 0;
  if (layout.codeFirstTraceable != kAbsent) {
    unit = (place.instruction - reinterpret_cast<int64_t>(code + layout.codeSize)) / kCodeUnitBytes;
    firstUnit = fieldAt<int>(code, layout.codeFirstTraceable);
    if (unit >= fieldAt<int64_t>(code, kObjectLength)) return {};
  }
  // A frame that has not started is left out of tracebacks too.
  if (unit < firstUnit) return {};
  return python.lineAt(code, static_cast<int>(unit) * kCodeUnitBytes);
}

FrameId internPlace(const Layout& layout, const Place& place) {
  const std::optional<int> line = lineOf(layout, place);
  return line ? internCodeFrame(layout, place.code, *line) : kHiddenFrame;
}

StackId stackOf(const std::vector<FrameId>& innermostFirst) {
  StackId stack = kNoStack;
  for (auto frame = innermostFirst.rbegin(); frame != innermostFirst.rend(); ++frame) {
    if (*frame != kHiddenFrame) stack = internStack(stack, *frame);
  }
  return stack;
}

[[gnu::always_inline]] inline const char* innermostFrame(const Layout& layout) {
  const char* thread = python.threadState();
  // Finalisation frees the frames of daemon threads that are still running.
  if (!thread || !python.isInitialized()) return nullptr;
  return innermostFrameOf(layout, thread);
}

[[gnu::always_inline]] inline int64_t instructionOf(const Layout& layout, const char* frame) {
  return layout.codeFirstTraceable != kAbsent ? fieldAt<int64_t>(frame, layout.frameInstruction)
                                              : fieldAt<int>(frame, layout.frameInstruction);
}

// A place's key outlasts its code object, whose address may go to another.
template <class Callback>
[[gnu::always_inline]] inline void forEachPlace(const Layout& layout, const char* frame, Callback callback) {
  for (size_t depth = 0; frame && depth < kMaxDepth; frame = fieldAt(frame, layout.frameCaller)) {
    if (layout.frameOwner != kAbsent && frame[layout.frameOwner] >= kFirstShimOwner) continue;
    const uintptr_t address = fieldAt<uintptr_t>(frame, layout.frameCode) & ~kReferenceTags;
    if (MEMLANE_RARELY(!address)) continue;
    const auto* code = reinterpret_cast<const char*>(address);
    uint64_t identity = layout.codeVersion != kAbsent ? fieldAt<uint32_t>(code, layout.codeVersion) : 0;
    if (MEMLANE_RARELY(!identity) && fieldAt(code, kObjectType) == python.codeType) {
      identity = codeFingerprint(layout, code);
    }
    const int64_t instruction = instructionOf(layout, frame);
    callback(Place{code, instruction, (identity ^ address) * kGoldenRatio + instruction});
    ++depth;
  }
}

[[gnu::cold, gnu::noinline]] StackId internFrames(const Layout& layout, const char* innermost) {
  Cache<FrameId>& known = threadState<Known>().frames;
  std::vector<FrameId> frames;
  forEachPlace(layout, innermost, [&](const Place& place) {
    const FrameId* frame = known.find(place.key);
    frames.push_back(frame ? *frame : known.put(place.key, internPlace(layout, place)));
  });
  return stackOf(frames);
}

[[gnu::noinline]] Position identify(const Layout& layout, const char* frame) {
  uint64_t hash = 0;
  forEachPlace(layout, frame, [&](const Place& place) { hash = mix(hash, place.key); });
  if (!hash) return {};
  Cache<StackId>& stacks = threadState<Known>().stacks;
  if (const StackId* stack = stacks.find(hash)) return {*stack, hash};
  const StackId stack = internFrames(layout, frame);
  return {stack == kNoStack ? stack : stacks.put(hash, stack), hash};
}

// Code objects are rarely in the processor's cache. Until one is freed, their addresses tell them apart without a read.
// 0 for a stack that is too deep.
[[gnu::always_inline]] inline uint64_t addressHash(const Layout& layout, const char* frame) {
  uint64_t hash = codesFreed.load(std::memory_order_relaxed) * kGoldenRatio;
  for (size_t depth = 0; frame; frame = fieldAt(frame, layout.frameCaller)) {
    if (MEMLANE_RARELY(++depth > kMaxDepth)) return 0;
    hash = mix(hash, fieldAt<uint64_t>(frame, layout.frameCode) * kGoldenRatio + instructionOf(layout, frame));
  }
  return hash;
}

template <size_t kRelease>
[[gnu::hot]] Position walkRelease() {
  constexpr const Layout& layout = kLayouts[kRelease];
  const char* frame = innermostFrame(layout);
  if (!frame) return {};
  const uint64_t hash = addressHash(layout, frame);
  Cache<Position>& recent = threadState<Known>().recent;
  if (const Position* known = recent.find(hash); MEMLANE_LIKELY(known)) return *known;
  const Position position = identify(layout, frame);
  return hash && position.stack != kNoStack ? recent.put(hash, position) : position;
}

void freeCode(void* code) {
  codesFreed.fetch_add(1, std::memory_order_relaxed);
  python.freeCode(code);
}

void countFreedCodes() {
  auto& slot = *reinterpret_cast<decltype(python.freeCode)*>(python.codeType + kTypeDeallocate);
  if (python.freeCode) return;
  python.freeCode = slot;
  __atomic_store_n(&slot, &freeCode, __ATOMIC_RELEASE);
}

// Free-threaded and reference-tracing builds have longer object headers, and so fail the size check.
template <size_t... kReleases>
bool chooseWalk(int minorVersion, std::index_sequence<kReleases...>) {
  const auto codeSize = fieldAt<int64_t>(python.codeType, kTypeBasicSize);
  const auto choose = [&](const Layout& layout, Position (*itsWalk)()) {
    if (layout.minorVersion != minorVersion || layout.codeSize != codeSize) return false;
    countFreedCodes();
    chosenLayout = &layout;
    walk = itsWalk;
    return true;
  };
  return (choose(kLayouts[kReleases], walkRelease<kReleases>) || ...);
}

}  // namespace

void findInterpreter() {
  const char* (*getVersion)();
  if (!lookUp(getVersion, RTLD_DEFAULT, "Py_GetVersion")) return;
  const std::string build = getVersion(), version = build.substr(0, build.find(' '));
  noteVersion("Python", version);
  int minor = 0;
  const bool complete = std::sscanf(version.c_str(), "3.%d", &minor) == 1 &&
                        lookUp(python.codeType, RTLD_DEFAULT, "PyCode_Type") &&
                        lookUp(python.isInitialized, RTLD_DEFAULT, "Py_IsInitialized") &&
                        lookUp(python.threadState, RTLD_DEFAULT, "PyGILState_GetThisThreadState") &&
                        lookUp(python.lineAt, RTLD_DEFAULT, "PyCode_Addr2Line");
  if (complete && chooseWalk(minor, std::make_index_sequence<std::size(kLayouts)>())) return;
  note(NoteKind::Notice, "Stacks show native frames only: this build of Python " + version +
                             " cannot be read. Python stacks need CPython 3.10 to 3.14 with the GIL.");
}

const Layout* currentLayout() { return chosenLayout; }

Position position() {
  const auto chosen = walk.load(std::memory_order_acquire);
  return chosen ? chosen() : Position{};
}

size_t copyStack(char* copy, size_t room) {
  if (!walk.load(std::memory_order_acquire)) return 0;
  const Layout& layout = *chosenLayout;
  size_t used = 0;
  forEachPlace(layout, innermostFrame(layout), [&](const Place& place) {
    const std::optional<int> line = used < room ? lineOf(layout, place) : std::nullopt;
    if (!line) return;
    const size_t size = copyCodeFrame(layout, place.code, *line, copy + used, room - used);
    used += size;
    if (size == 0) room = used;
  });
  return used;
}

StackId internCopiedStack(std::string_view copy) {
  std::vector<FrameId> frames;
  while (!copy.empty()) frames.push_back(internCopiedFrame(copy));
  return stackOf(frames);
}

}  // namespace memlane::python
