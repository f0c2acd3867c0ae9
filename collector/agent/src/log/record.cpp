#include "log/record.h"

#include <cstring>
#include <vector>

#include "log/log.h"

namespace memlane {
namespace {

constexpr size_t kMaxVarintBytes = 10;
// The tag and length are put in front once the length is known.
constexpr size_t kPayloadStart = 1 + kMaxVarintBytes;
// The format allows 15, but a smaller table stays in the cache.
constexpr int kAddressSlotBits = 13;
constexpr uint16_t kNewAddress = 1 << 15;

uint16_t slotOf(Address value) { return static_cast<uint16_t>(value * 0x9E3779B97F4A7C15 >> (64 - kAddressSlotBits)); }

size_t putVarint(uint8_t* out, uint64_t value) {
  size_t count = 0;
  for (; value >= 0x80; value >>= 7) out[count++] = static_cast<uint8_t>(value | 0x80);
  out[count++] = static_cast<uint8_t>(value);
  return count;
}

}  // namespace

struct Record::Encoder {
  std::vector<uint8_t> bytes = std::vector<uint8_t>(4096);
  // Allocators keep handing out the same addresses. The reader mirrors this table, so a repeat takes two bytes.
  Address addresses[1 << kAddressSlotBits] = {};
  uint64_t time = 0;
};

Record::Record(Tag tag) : encoder_(processState<Encoder>()), tag_(tag), end_(kPayloadStart) {}

uint8_t* Record::room(size_t count) {
  if (end_ + count > encoder_.bytes.size()) encoder_.bytes.resize(2 * (end_ + count));
  return encoder_.bytes.data() + end_;
}

Record& Record::varint(uint64_t value) {
  end_ += putVarint(room(kMaxVarintBytes), value);
  return *this;
}

Record& Record::now() {
  uint64_t time = std::max(logTime(monotonicNs()), encoder_.time);
  varint(time - encoder_.time);
  encoder_.time = time;
  return *this;
}

void Record::expect(Address value) const { __builtin_prefetch(&encoder_.addresses[slotOf(value)]); }

Record& Record::address(Address value) {
  uint16_t slot = slotOf(value);
  uint8_t* out = room(sizeof slot + sizeof value);
  if (encoder_.addresses[slot] != value) {
    encoder_.addresses[slot] = value;
    slot |= kNewAddress;
    memcpy(out + sizeof slot, &value, sizeof value);
    end_ += sizeof value;
  }
  memcpy(out, &slot, sizeof slot);
  end_ += sizeof slot;
  return *this;
}

Record& Record::text(std::string_view value) {
  varint(value.size());
  end_ += value.copy(reinterpret_cast<char*>(room(value.size())), value.size());
  return *this;
}

void Record::write() {
  uint8_t prefix[kPayloadStart] = {static_cast<uint8_t>(tag_)};
  size_t prefixBytes = 1 + putVarint(prefix + 1, end_ - kPayloadStart);
  size_t start = kPayloadStart - prefixBytes;
  memcpy(encoder_.bytes.data() + start, prefix, prefixBytes);
  appendRecord(encoder_.bytes.data() + start, end_ - start);
}

}  // namespace memlane
