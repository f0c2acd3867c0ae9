#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/shared_state.h"
#include "core/types.h"

namespace memlane {

template <class Value>
constexpr uint32_t bitsOf(Value value) {
  return static_cast<uint32_t>(value);
}

// Encodes one record for records.generated.h, holding the Lock meanwhile. All records share one buffer.
class Record {
 public:
  // What may be written between two calls of makeRoom, apart from texts: dozens of fields.
  static constexpr size_t kRoomBytes = 1024;

  explicit Record(uint8_t tag) : tag_(tag) { makeRoom(0); }

  // For `count` bytes, and kRoomBytes more.
  [[gnu::always_inline]] void makeRoom(size_t count) {
    if (MEMLANE_RARELY(buffer_.limit - next_ <= static_cast<ptrdiff_t>(count))) next_ = grow(next_, count);
  }

  template <class Number>
  [[gnu::always_inline]] Record& number(Number value) {
    const auto bits = static_cast<uint64_t>(value);
    // Times and sizes are seldom short.
    if (sizeof(Number) < sizeof bits && MEMLANE_LIKELY(bits < 0x80)) {
      *next_++ = static_cast<uint8_t>(bits);
    } else {
      next_ = putVarint(next_, bits);
    }
    return *this;
  }
  // One more than the value, so that kUnknownSize and kHost both become 0.
  [[gnu::always_inline]] Record& size(uint64_t bytes) { return number(bytes + 1); }
  [[gnu::always_inline]] Record& device(int index) { return number(index + 1); }
  [[gnu::always_inline]] Record& now() { return number(advanceTime()); }
  [[gnu::always_inline]] Record& untimed() { return number(0); }
  // A reading of monotonicNs, which is kept from lying after the last now().
  Record& earlier(uint64_t monotonic);
  [[gnu::always_inline]] Record& address(Address value) {
    next_ = putAddress(next_, value);
    return *this;
  }
  [[gnu::always_inline]] Record& scope(Scope value) { return number(value.kind).number(value.id); }
  [[gnu::always_inline]] Record& rows(Rows value) { return number(value.width).number(value.pitch); }
  [[gnu::always_inline]] Record& peers(Peers value) { return number(value.to).number(value.from); }
  // A launch's id is its place among the launches, so it takes no bytes.
  void countLaunch() { ++launches_; }
  // Needs the Lock.
  static uint64_t lastLaunch() { return launches_; }
  // Needs the Lock.
  [[gnu::cold]] static void endChunk();
  Record& word(uint64_t value);
  Record& text(std::string_view value);
  void write() { finish(tag_, next_); }

 private:
  // Past `limit`, there are still kRoomBytes.
  struct Buffer {
    uint8_t* payload;
    uint8_t* limit;
  };

  static uint8_t* grow(uint8_t* next, size_t count);
  static uint8_t* putVarint(uint8_t* out, uint64_t value);
  static uint8_t* putAddress(uint8_t* out, Address value);
  static uint64_t advanceTime();
  static void finish(uint8_t tag, uint8_t* end);

  static inline Buffer buffer_{};
  static inline uint64_t launches_ = 0;

  Lock lock_;
  uint8_t tag_;
  uint8_t* next_ = buffer_.payload;
};

}  // namespace memlane
