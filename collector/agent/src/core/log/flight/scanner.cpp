#include "core/log/flight/scanner.h"

#include <cstring>

namespace memlane::flight {
namespace {

constexpr uint16_t kNewAddress = 1 << 15;

uint64_t takeNumber(const uint8_t*& next) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    value |= uint64_t{*next & 0x7fu} << shift;
    if (*next++ < 0x80) return value;
  }
}

template <class Value>
Value take(const uint8_t*& next) {
  Value value;
  memcpy(&value, next, sizeof value);
  next += sizeof value;
  return value;
}

}  // namespace

void appendNumber(std::string& fields, uint64_t value) {
  for (; value >= 0x80; value >>= 7) fields.push_back(static_cast<char>(value | 0x80));
  fields.push_back(static_cast<char>(value));
}

void appendAddress(std::string& fields, Address value) {
  fields.append(reinterpret_cast<const char*>(&kNewAddress), sizeof kNewAddress);
  fields.append(reinterpret_cast<const char*>(&value), sizeof value);
}

std::string Portable::encoded() const {
  std::string bytes(1, static_cast<char>(tag));
  appendNumber(bytes, 1 + fields.size());
  appendNumber(bytes, 0);
  return bytes + fields;
}

// Even a record that is dropped fills slots that later ones use.
struct Scanner::Skipping {
  const uint8_t* next;
  const uint8_t* end;
  Address* slots;

  bool atEnd() const { return next == end; }
  uint64_t number() { return takeNumber(next); }
  void word() { next += sizeof(uint64_t); }
  void text() {
    const uint64_t length = takeNumber(next);
    next += length;
  }
  Address address() {
    const auto slot = take<uint16_t>(next);
    return slot < kNewAddress ? slots[slot] : (slots[slot - kNewAddress] = take<Address>(next));
  }
};

struct Scanner::Reading : Skipping {
  Scanned& record;
  const uint8_t* copied = next;

  uint64_t number() { return record.numbers.emplace_back(Skipping::number()); }
  void copy() { record.fields.append(reinterpret_cast<const char*>(copied), next - copied); }
  void address() {
    copy();
    const Address value = Skipping::address();
    copied = next;
    appendAddress(record.fields, value);
    record.numbers.push_back(value);
    record.addresses.push_back(value);
  }
};

Scanner::Scanner(std::string_view records)
    : next_(reinterpret_cast<const uint8_t*>(records.data())),
      recordEnd_(next_),
      end_(next_ + records.size()),
      slots_(kNewAddress) {}

bool Scanner::next() {
  if (recordEnd_ == end_) return false;
  next_ = recordEnd_;
  scanned_.tag = static_cast<Tag>(*next_++);
  const uint64_t length = takeNumber(next_);
  recordEnd_ = next_ + length;
  takeNumber(next_);  // The time.
  return true;
}

const Scanned& Scanner::read() {
  scanned_.fields.clear();
  scanned_.numbers.clear();
  scanned_.addresses.clear();
  Reading reading{{next_, recordEnd_, slots_.data()}, scanned_};
  scanRecord(scanned_.tag, reading);
  reading.copy();
  return scanned_;
}

void Scanner::skip() {
  Skipping skipping{next_, recordEnd_, slots_.data()};
  scanRecord(scanned_.tag, skipping);
}

}  // namespace memlane::flight
