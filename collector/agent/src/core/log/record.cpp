#include "core/log/record.h"

#include <cstring>
#include <vector>

#include "core/flat_map.h"
#include "core/log/clock.h"
#include "core/log/log.h"

namespace memlane {
namespace {

constexpr size_t kMaxFieldBytes = 10;
// The tag and length are put in front once the length is known.
constexpr size_t kPayloadStart = 1 + kMaxFieldBytes;
// The format allows 15. This many make the log a sixth longer, but stay in the processor's cache.
constexpr int kAddressSlotBits = 9;
constexpr uint16_t kNewAddress = 1 << 15;

struct Bytes : std::vector<uint8_t> {};

// Allocators keep handing out the same addresses. The reader mirrors this table, so a repeat takes two bytes.
Address addresses[1 << kAddressSlotBits];
uint64_t lastTime = 0;

uint16_t slotOf(Address value) { return static_cast<uint16_t>(value * kGoldenRatio >> (64 - kAddressSlotBits)); }

size_t varintBytes(uint64_t value) { return (63 - __builtin_clzll(value | 1)) / 7 + 1; }

}  // namespace

[[gnu::cold, gnu::noinline]] uint8_t* Record::grow(uint8_t* next, size_t count) {
  const size_t used = next - buffer_.payload;
  Bytes& bytes = processState<Bytes>();
  bytes.resize(kPayloadStart + std::max<size_t>(2 * (used + count), 1024) + kRoomBytes);
  buffer_ = {bytes.data() + kPayloadStart, bytes.data() + bytes.size() - kRoomBytes};
  return buffer_.payload + used;
}

// Lengths cannot be predicted, so up to eight bytes are spread out without a branch. It may write past its end.
[[gnu::hot, gnu::noinline]] uint8_t* Record::putVarint(uint8_t* out, uint64_t value) {
  for (; MEMLANE_RARELY(value >> 56); value >>= 7) *out++ = static_cast<uint8_t>(value | 0x80);
  const size_t count = varintBytes(value);
  value = (value & 0x000000000FFFFFFF) | (value & 0x00FFFFFFF0000000) << 4;
  value = (value & 0x00003FFF00003FFF) | (value & 0x0FFFC0000FFFC000) << 2;
  value = (value & 0x007F007F007F007F) | (value & 0x3F803F803F803F80) << 1;
  value |= uint64_t{0x0080808080808080} >> (64 - 8 * count);
  memcpy(out, &value, sizeof value);
  return out + count;
}

[[gnu::hot]] uint8_t* Record::putAddress(uint8_t* out, Address value) {
  uint16_t slot = slotOf(value);
  memcpy(out, &slot, sizeof slot);
  if (MEMLANE_LIKELY(addresses[slot] == value)) return out + sizeof slot;
  addresses[slot] = value;
  slot |= kNewAddress;
  memcpy(out, &slot, sizeof slot);
  memcpy(out + sizeof slot, &value, sizeof value);
  return out + sizeof slot + sizeof value;
}

[[gnu::hot]] uint64_t Record::advanceTime() {
  const uint64_t time = std::max(logTime(quickMonotonicNs()), lastTime);
  return time - std::exchange(lastTime, time);
}

Record& Record::earlier(uint64_t monotonic) { return number(std::min(logTime(monotonic), lastTime)); }

Record& Record::word(uint64_t value) {
  memcpy(next_, &value, sizeof value);
  next_ += sizeof value;
  return *this;
}

Record& Record::text(std::string_view value) {
  number(value.size());
  makeRoom(value.size());
  next_ += value.copy(reinterpret_cast<char*>(next_), value.size());
  return *this;
}

[[gnu::hot]] void Record::finish(uint8_t tag, uint8_t* end) {
  size_t length = end - buffer_.payload;
  uint8_t* start = buffer_.payload - varintBytes(length) - 1;
  uint8_t* out = start;
  *out++ = tag;
  for (; MEMLANE_RARELY(length >= 0x80); length >>= 7) *out++ = static_cast<uint8_t>(length | 0x80);
  *out = static_cast<uint8_t>(length);
  if (MEMLANE_RARELY(appendRecord(start, end - start))) endChunk();
}

void Record::endChunk() {
  memset(addresses, 0, sizeof addresses);
  beginChunk({lastTime, launches_});
}

}  // namespace memlane
