// A mock of the recorder, so that the frameworks' hooks run without a GPU. probe.py drives it.
#include <execinfo.h>

#include <mutex>
#include <sstream>
#include <unordered_map>
#include <utility>

#include "core/backend.h"
#include "core/recorder.h"
#include "frameworks/class_pools.h"
#include "frameworks/python/foreign.h"
#include "frameworks/python/heap/search.h"
#include "frameworks/torch/holders/holders.h"
#include "frameworks/torch/kernels/capture.h"
#include "frameworks/torch/memory/allocators.h"
#include "frameworks/torch/memory/settings.h"
#include "frameworks/torch/operators/operators.h"

namespace memlane {
namespace {

struct Frame {
  StringId file;
  uint32_t line;
  StringId function;
};

struct Tables {
  std::mutex mutex;
  std::vector<std::string> strings{""};
  std::unordered_map<std::string, StringId> stringIds;
  std::vector<Frame> frames{{}};
  std::vector<std::pair<StackId, FrameId>> stacks{{}};
  std::string events;
};
Tables& tables = *new Tables();
bool recording = true;
Address pinnedStart = 0;
uint64_t pinnedSize = 0;

void event(const std::string& line) {
  const std::lock_guard lock(tables.mutex);
  tables.events += line + '\n';
}

std::string describe(StackId stack) {
  const std::lock_guard lock(tables.mutex);
  std::string text;
  for (; stack != kNoStack; stack = tables.stacks[stack].first) {
    const Frame& frame = tables.frames[tables.stacks[stack].second];
    text += tables.strings[frame.file] + '|' + std::to_string(frame.line) + '|' + tables.strings[frame.function] + '\t';
  }
  return text;
}

std::string placeName(HolderPlace place) {
  constexpr const char* kNames[] = {"native", "local", "global", "closure", "traceback", "generator", "cycle"};
  return kNames[static_cast<int>(place)];
}

const char* kept(std::string text) {
  static thread_local std::string last;
  return (last = std::move(text)).c_str();
}

}  // namespace

StringId internString(std::string_view text) {
  const std::lock_guard lock(tables.mutex);
  const auto [known, added] = tables.stringIds.emplace(text, tables.strings.size());
  if (added) tables.strings.emplace_back(text);
  return known->second;
}

FrameId internFrame(StringId file, uint32_t line, StringId function, Language, StringId) {
  const std::lock_guard lock(tables.mutex);
  tables.frames.push_back({file, line, function});
  return tables.frames.size() - 1;
}

StackId internStack(StackId caller, FrameId frame) {
  const std::lock_guard lock(tables.mutex);
  tables.stacks.emplace_back(caller, frame);
  return tables.stacks.size() - 1;
}

bool isAttached() { return true; }
bool isDeep() { return false; }
bool isRecording() { return recording; }
StackId currentStack() { return frameworks::pythonStack(); }
void noteVersion(std::string_view, std::string_view) {}
void note(NoteKind, std::string_view text) { event("note " + std::string(text)); }
void pushRange(std::string_view name) { event("push " + std::string(name)); }
void popRange() { event("pop"); }
void allocatorSettings(std::string_view conf) { event("settings " + std::string(conf)); }
void allocatorSettings(std::string_view, int) {}
bool findDriverMemory(Address, DriverMemory&) { return false; }
bool isBlockStart(Address address) { return address % 64 == 0; }
bool isPinnedInFlight() { return pinnedSize > 0; }
bool mayBePinned(Address address, uint64_t size) {
  return address + size > pinnedStart && address < pinnedStart + pinnedSize;
}
bool declareHostAccess(const Access& access, StringId name) {
  if (access.address - pinnedStart >= pinnedSize) return false;
  event("host " + tables.strings[name] + ' ' + std::to_string(access.address - pinnedStart) + ' ' +
        std::to_string(access.size) + ' ' + std::to_string(access.dense) + ' ' +
        std::to_string(static_cast<int>(access.mode)));
  return true;
}
void reportHolders(int, const std::vector<Holder>& holders) {
  for (const Holder& holder : holders) {
    event("holder|" + placeName(holder.place) + '|' + tables.strings[holder.path] + '|' +
          std::to_string(holder.throughGraph) + '|' + std::to_string(static_cast<int64_t>(holder.tensorBytes)));
  }
}
uint64_t monotonicNs() { return 0; }
PoolId declarePool(Allocator, std::string_view, bool) { return 1; }
std::vector<uintptr_t> nativeCallers() {
  std::vector<uintptr_t> callers(256);
  callers.resize(backtrace(reinterpret_cast<void**>(callers.data()), callers.size()));
  return callers;
}
bool backend::isCapturing() { return false; }
void torch::hookDeviceAllocator() {}
void torch::hookPinnedAllocator() {}
void hookNewLibraries() {}
StringId runningOpName() { return 0; }
StackId runningOpStack() { return kNoStack; }

}  // namespace memlane

using namespace memlane;

extern "C" {
MEMLANE_EXPORT void memlane_probe_initialise() { frameworks::initialise(); }
MEMLANE_EXPORT void memlane_probe_set_recording(bool on) { recording = on; }
MEMLANE_EXPORT void memlane_probe_hook_operators() { torch::hookOperators(); }
MEMLANE_EXPORT void memlane_probe_report_settings() { torch::startReportingSettings(); }
MEMLANE_EXPORT void memlane_probe_allocate(Address address, uint64_t size) {
  torch::noteFreshBlock({address, size, true, true});
}
MEMLANE_EXPORT void memlane_probe_set_in_flight(Address address, uint64_t size) {
  pinnedStart = address;
  pinnedSize = size;
}
MEMLANE_EXPORT void memlane_probe_free(Address address) { torch::noteFreedBlock(address); }
MEMLANE_EXPORT bool memlane_probe_is_beginning_capture() { return torch::isBeginningCapture(); }
MEMLANE_EXPORT bool memlane_probe_has_string(const char* text) { return tables.stringIds.count(text); }
MEMLANE_EXPORT const char* memlane_probe_stack() { return kept(describe(frameworks::pythonStack())); }
MEMLANE_EXPORT const char* memlane_probe_events() { return kept(std::exchange(tables.events, "")); }

// A size of 0 frees it.
MEMLANE_EXPORT void memlane_probe_large_block(Address address, uint64_t size) {
  size ? torch::onLargeBlock({address, size, 0, kNoStack}) : torch::removeLargeBlock(address);
}

MEMLANE_EXPORT bool memlane_probe_call_later(int (*call)(void*)) {
  const python::Api& api = python::api();
  return api.complete && api._PyEval_AddPendingCall(api.PyInterpreterState_Main(), call, nullptr, 0) == 0;
}

MEMLANE_EXPORT const char* memlane_probe_search(python::Object type) {
  python::HeapSearch search(type, python::HeapSearch::Reach::Heap);
  std::vector<python::HeapSearch::Reference> all;
  for (std::vector<python::HeapSearch::Reference> found; search.widen(found);) {
    all.insert(all.end(), found.begin(), found.end());
  }
  std::string text;
  for (const auto reference : all) {
    const auto [path, stack] = search.describe(reference);
    const StringId function = tables.frames[tables.stacks[stack].second].function;
    text += placeName(path.place) + '|' + path.text + '|' + path.keeper + '|' + tables.strings[function] + '\n';
  }
  return kept(text);
}

// `layout` holds each parameter's offset and size. Any large word stands for a pointer into driver memory.
MEMLANE_EXPORT const char* memlane_probe_launch(const char* name, const uint8_t* bytes, const KernelParameter* layout,
                                                size_t parameters, uint32_t blocks) {
  static std::unordered_map<std::string, Kernel> kernels;
  Kernel& kernel = kernels[name] = {name, name, {layout, layout + parameters}};
  kernel.convention = frameworks::classify(kernel);
  std::vector<Access> accesses;
  std::vector<const void*> arguments;
  for (const KernelParameter& parameter : kernel.parameters) arguments.push_back(bytes + parameter.offset);
  Work work{WorkKind::Kernel, &kernel, arguments.data(), {blocks, 1, 1}, accesses, kNoStack, 0, kNoStack};
  UsedParts parts;
  if (kernel.convention) frameworks::findUsedParts(work, parts);
  std::vector<KernelParameter> searched(parts.ranges, parts.ranges + parts.count);
  searched.insert(searched.end(), layout + (parts.count > 0), layout + parameters);
  for (const auto [offset, size] : searched) {
    for (uint32_t at = offset; at + sizeof(Address) <= offset + size; at += sizeof(Address)) {
      const auto word = fieldAt<Address>(bytes, at);
      const Evidence evidence = size == sizeof word ? Evidence::Parameter : Evidence::StructWord;
      if (word % 2 || word <= 1 << 20) continue;
      accesses.push_back({word, kUnknownSize, false, Mode::Unknown, evidence, Remark::None, at});
    }
  }
  work.unusedWords = parts.unusedWords;
  frameworks::annotate(work);
  std::ostringstream text;
  text << tables.strings[work.operatorName] << '\n' << describe(work.forwardStack) << '\n' << work.unusedWords;
  for (const Access& access : accesses) {
    text << '\n'
         << access.address << ' ' << static_cast<int64_t>(access.size) << ' ' << access.dense << ' '
         << static_cast<int>(access.mode) << ' ' << static_cast<int>(access.evidence) << ' '
         << static_cast<int>(access.remark);
  }
  return kept(text.str());
}
}
