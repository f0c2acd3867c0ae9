// Strings, frames and stack nodes are written once and numbered from 1 in the order written.
#include "core/log/interning.h"

#include <deque>
#include <map>
#include <tuple>
#include <unordered_map>

#include "core/log/log.h"
#include "core/log/records.generated.h"

namespace memlane {
namespace {

constexpr size_t kMaxStringBytes = 64 << 10;

struct Tables {
  std::deque<std::string> texts;
  std::unordered_map<std::string_view, StringId> strings;
  std::map<std::tuple<StringId, uint64_t, StringId, Language>, FrameId> frames;
  std::unordered_map<uint64_t, StackId> stacks;
};

// The tables the other way round, filled only when asked for.
struct Meanings {
  std::vector<uint64_t> stacks{0};
  std::vector<std::string> frames{""};
};

const Meanings& meaningsUpTo(StackId stack) {
  const Tables& tables = processState<Tables>();
  Meanings& meanings = processState<Meanings>();
  if (stack < meanings.stacks.size()) return meanings;
  meanings.stacks.resize(tables.stacks.size() + 1);
  for (auto [callerAndFrame, id] : tables.stacks) meanings.stacks[id] = callerAndFrame;
  const size_t known = meanings.frames.size();
  meanings.frames.resize(tables.frames.size() + 1);
  for (const auto& [frame, id] : tables.frames) {
    const auto [file, line, function, language] = frame;
    if (id < known || language != Language::Python || !file) continue;
    const std::string& path = tables.texts[file - 1];
    meanings.frames[id] = path.substr(path.rfind('/') + 1) + ":" + std::to_string(line) + " ";
  }
  return meanings;
}

}  // namespace

StringId internString(std::string_view text) {
  if (!isAttached()) return 0;
  text = text.substr(0, kMaxStringBytes);
  Lock lock;
  Tables& tables = processState<Tables>();
  if (auto known = tables.strings.find(text); known != tables.strings.end()) return known->second;
  const std::string& kept = tables.texts.emplace_back(text);
  const auto id = static_cast<StringId>(tables.texts.size());
  records::string(id, text);
  return tables.strings[kept] = id;
}

FrameId internFrame(StringId file, uint32_t line, StringId function, Language language, StringId className) {
  if (!isAttached()) return 0;
  Lock lock;
  Tables& tables = processState<Tables>();
  auto [frame, isNew] = tables.frames.try_emplace({file, line, function, language}, tables.frames.size() + 1);
  if (isNew) {
    records::frame(frame->second, file, line, function, language, className);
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
    records::nativeFrame(frame->second, file, offset);
    requestLookup(Language::Native, module, offset);
  }
  return frame->second;
}

StackId internStack(StackId caller, FrameId frame) {
  if (!isAttached() || !frame) return caller;
  Lock lock;
  auto& stacks = processState<Tables>().stacks;
  auto [node, isNew] = stacks.try_emplace(uint64_t{caller} << 32 | frame, stacks.size() + 1);
  if (isNew) records::stack(node->second, caller, frame);
  return node->second;
}

std::string pythonLinesOf(StackId stack) {
  Lock lock;
  const Meanings& meanings = meaningsUpTo(stack);
  std::string lines;
  for (; stack != kNoStack; stack = meanings.stacks[stack] >> 32) {
    lines += meanings.frames[static_cast<FrameId>(meanings.stacks[stack])];
  }
  return lines;
}

}  // namespace memlane
