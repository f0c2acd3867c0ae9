#include "frameworks/python/code.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "core/flat_map.h"
#include "frameworks/python/foreign.h"

namespace memlane::python {
namespace {

struct Characters {
  const char* data;
  size_t count;
  size_t width;

  size_t bytes() const { return count * width; }
};

struct CodeFrame {
  Characters file;
  Characters function;
  int line;
};

Characters charactersOf(const Layout& layout, const char* string) {
  const auto state = fieldAt<uint8_t>(string, kStringState);
  const bool compact = state & 0x20, ascii = state & 0x40;
  if (!compact) return {"?", 1, 1};  // An instance of a subclass of str.
  return {string + (ascii ? layout.asciiCharacters : layout.wideCharacters), fieldAt<size_t>(string, kObjectLength),
          size_t{state} >> 2 & 7};
}

// PyUnicode_AsUTF8 would allocate, which needs the GIL.
std::string utf8(const Characters& characters) {
  std::string text;
  for (size_t i = 0; i < characters.count; ++i) {
    uint32_t point = 0;
    std::memcpy(&point, characters.data + i * characters.width, characters.width);
    const bool escapedByte = point >= 0xdc80 && point <= 0xdcff;  // How Python holds an undecodable file name.
    if (point < 0x80 || escapedByte) {
      text += static_cast<char>(point);
      continue;
    }
    int continuations = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    text += static_cast<char>(0xff80 >> continuations | point >> 6 * continuations);
    while (continuations--) text += static_cast<char>(0x80 | (point >> 6 * continuations & 0x3f));
  }
  return text;
}

std::string absolute(std::string file) {
  if (file.empty() || file[0] == '/' || file[0] == '<') return file;
  if (char* resolved = realpath(file.c_str(), nullptr)) {
    file = resolved;
    std::free(resolved);
  }
  return file;
}

uint64_t mixTail(uint64_t hash, const char* bytes, size_t size) {
  constexpr size_t kTailBytes = 48;
  hash = mix(hash, size);
  if (size < sizeof(uint64_t)) {
    for (size_t i = 0; i < size; ++i) hash = mix(hash, bytes[i]);
    return hash;
  }
  for (size_t at = size - std::min(size, kTailBytes); at < size; at += sizeof(uint64_t)) {
    hash = mix(hash, fieldAt<uint64_t>(bytes, std::min(at, size - sizeof(uint64_t))));
  }
  return hash;
}

CodeFrame frameOf(const Layout& layout, const char* code, int line) {
  return {charactersOf(layout, fieldAt(code, layout.codeFile)), charactersOf(layout, fieldAt(code, layout.codeName)),
          line};
}

// A module's `forward` says nothing by its own name.
StringId classOfForward(const Layout& layout, const char* code) {
  constexpr std::string_view kMethod = ".forward";
  if (layout.codeQualifiedName == kAbsent) return 0;
  std::string name = textOf(layout, fieldAt(code, layout.codeQualifiedName));
  if (name.size() <= kMethod.size() || name.compare(name.size() - kMethod.size(), name.npos, kMethod) != 0) return 0;
  name.resize(name.size() - kMethod.size());
  return name.back() == '>' ? 0 : internString(name.substr(name.rfind('.') + 1));
}

FrameId intern(const CodeFrame& frame, StringId className = 0) {
  constexpr std::string_view kHooks = "/memlane/_cupy.py";
  const std::string path = absolute(utf8(frame.file));
  if (path.size() >= kHooks.size() && path.substr(path.size() - kHooks.size()) == kHooks) return kHiddenFrame;
  const StringId file = internString(path);
  return internFrame(file, std::max(frame.line, 0), internString(utf8(frame.function)), Language::Python, className);
}

}  // namespace

std::string textOf(const Layout& layout, const char* string) { return utf8(charactersOf(layout, string)); }

uint64_t codeFingerprint(const Layout& layout, const char* code) {
  // The addresses of its parts are recycled together with its own, so contents count too.
  const char* lines = fieldAt(code, layout.codeLineTable);
  const Characters file = charactersOf(layout, fieldAt(code, layout.codeFile));
  const Characters name = charactersOf(layout, fieldAt(code, layout.codeName));
  const uint64_t hash =
      mix(mix(0, fieldAt<uint32_t>(code, layout.codeFirstLine)), reinterpret_cast<uintptr_t>(file.data));
  return hash ^ mixTail(1, file.data, file.count * file.width) ^ mixTail(2, name.data, name.count * name.width) ^
         mixTail(3, lines + kBytesContents, fieldAt<size_t>(lines, kObjectLength));
}

FrameId internCodeFrame(const Layout& layout, const char* code, int line) {
  return intern(frameOf(layout, code, line), classOfForward(layout, code));
}

size_t copyCodeFrame(const Layout& layout, const char* code, int line, char* copy, size_t room) {
  const CodeFrame frame = frameOf(layout, code, line);
  const size_t size = sizeof frame + frame.file.bytes() + frame.function.bytes();
  if (size > room) return 0;
  std::memcpy(copy, &frame, sizeof frame);
  std::memcpy(copy + sizeof frame, frame.file.data, frame.file.bytes());
  std::memcpy(copy + sizeof frame + frame.file.bytes(), frame.function.data, frame.function.bytes());
  return size;
}

FrameId internCopiedFrame(std::string_view& copy) {
  auto frame = fieldAt<CodeFrame>(copy.data(), 0);
  copy.remove_prefix(sizeof frame);
  for (Characters* text : {&frame.file, &frame.function}) {
    text->data = copy.data();
    copy.remove_prefix(text->bytes());
  }
  return intern(frame);
}

}  // namespace memlane::python
