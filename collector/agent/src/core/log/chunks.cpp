#include "core/log/chunks.h"

#include <cstddef>
#include <cstring>
#include <utility>

#include "core/log/checksum.h"
#include "core/log/sequence.h"

namespace memlane {
namespace {

constexpr char kOpen = 'O', kSealed = 'S';

struct Header {
  // No record begins with 0.
  char mark[3];
  char state;
  uint32_t length;
  // Of all that follows it.
  uint32_t checksum;
  uint32_t index;
  Chunks::Start start;
  uint64_t sequence;
};
static_assert(sizeof(Header) == 40);

}  // namespace

bool Chunks::begin(MappedFile& file, Start start) {
  const Header header{{0, 'C', 'H'}, kOpen, 0, 0, count_++, start, nextSequence()};
  offset_ = file.size();
  start_ = start;
  return isOpen_ = file.holdFromHere() && file.append(&header, sizeof header);
}

Chunks::Sealed Chunks::seal(MappedFile& file, uint64_t end) {
  if (!std::exchange(isOpen_, false) || end <= offset_) return {start_, {}};
  constexpr size_t kCheckedFrom = offsetof(Header, index);
  char* chunk = file.heldAt(offset_);
  const auto length = static_cast<uint32_t>(end - offset_);
  const uint32_t sum = checksum(chunk + kCheckedFrom, length - kCheckedFrom);
  memcpy(chunk + offsetof(Header, length), &length, sizeof length);
  memcpy(chunk + offsetof(Header, checksum), &sum, sizeof sum);
  // Last, so that a process killed meanwhile leaves a sound open chunk.
  __atomic_store_n(chunk + offsetof(Header, state), kSealed, __ATOMIC_RELEASE);
  return {start_, {chunk + sizeof(Header), length - sizeof(Header)}};
}

}  // namespace memlane
