// Strings, frames and stack nodes are written once and numbered from 1 in the order written.
#include "core/log/interning.h"

#include <deque>
#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "core/log/log.h"
#include "core/log/record.h"

namespace memlane {
namespace {

constexpr size_t kMaxStringBytes = 64 << 10;

struct Tables {
  std::deque<std::string> texts;
  std::unordered_map<std::string_view, StringId> strings;
  std::map<std::tuple<StringId, uint64_t, StringId, Language>, FrameId> frames;
  std::unordered_map<uint64_t, StackId> stacks;
  std::unordered_set<StringId> notes;
};

}  // namespace

StringId internString(std::string_view text) {
  if (!isAttached()) return 0;
  text = text.substr(0, kMaxStringBytes);
  Lock lock;
  Tables& tables = processState<Tables>();
  if (auto known = tables.strings.find(text); known != tables.strings.end()) return known->second;
  Record(Tag::String).text(text).write();
  const std::string& kept = tables.texts.emplace_back(text);
  return tables.strings[kept] = static_cast<StringId>(tables.texts.size());
}

FrameId internFrame(StringId file, uint32_t line, StringId function, Language language) {
  if (!isAttached()) return 0;
  Lock lock;
  Tables& tables = processState<Tables>();
  auto [frame, isNew] = tables.frames.try_emplace({file, line, function, language}, tables.frames.size() + 1);
  if (isNew) {
    Record(Tag::Frame).number(file).number(line).number(function).number(language).write();
    if (language == Language::Python && file && line) requestLookup(language, tables.texts[file - 1], line);
  }
  return frame->second;
}

FrameId internNativeFrame(std::string_view module, uint64_t offset) {
  if (!isAttached()) return 0;
  Lock lock;
  Tables& tables = processState<Tables>();
  StringId file = internString(module);
  auto [frame, isNew] = tables.frames.try_emplace({file, offset, 0, Language::Native}, tables.frames.size() + 1);
  if (isNew) {
    Record(Tag::NativeFrame).number(file).number(offset).write();
    requestLookup(Language::Native, module, offset);
  }
  return frame->second;
}

StackId internStack(StackId caller, FrameId frame) {
  if (!isAttached() || !frame) return caller;
  Lock lock;
  auto& stacks = processState<Tables>().stacks;
  auto [node, isNew] = stacks.try_emplace(uint64_t{caller} << 32 | frame, stacks.size() + 1);
  if (isNew) Record(Tag::Stack).number(caller).number(frame).write();
  return node->second;
}

void note(NoteKind kind, std::string_view text) {
  if (!isAttached()) return;
  Lock lock;
  StringId id = internString(text);
  if (processState<Tables>().notes.insert(id).second) Record(Tag::Note).number(kind).number(id).write();
}

}  // namespace memlane
