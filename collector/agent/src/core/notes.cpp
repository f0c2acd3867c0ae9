// What the log says in words: each note once, or once for each stack.
#include <algorithm>
#include <unordered_map>

#include "core/log/records.generated.h"
#include "core/recorder.h"
#include "core/stacks/native_stack.h"

namespace memlane {
namespace {

constexpr size_t kMaxStacksOfNote = 64;

struct StacksOfNotes : std::unordered_map<StringId, std::vector<StackId>> {};

void write(NoteKind kind, std::string_view text, BlindSpot spot, StackId stack) {
  Lock lock;
  StringId id = internString(text);
  std::vector<StackId>& stacks = processState<StacksOfNotes>()[id];
  if (stacks.size() == kMaxStacksOfNote || std::find(stacks.begin(), stacks.end(), stack) != stacks.end()) return;
  stacks.push_back(stack);
  records::note(kind, id, spot, stack);
}

}  // namespace

void note(NoteKind kind, std::string_view text) {
  if (isAttached()) write(kind, text, BlindSpot::None, kNoStack);
}

void noteBlindSpot(BlindSpot spot, std::string_view text, NoteKind kind) {
  if (isAttached()) write(kind, text, spot, callerStack());
}

void noteVersion(std::string_view of, std::string_view version) {
  if (!isAttached() || version.empty()) return;
  Lock lock;
  records::version(of, version);
}

}  // namespace memlane
