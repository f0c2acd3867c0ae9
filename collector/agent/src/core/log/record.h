#pragma once

#include <cstdint>
#include <string_view>

#include "core/recorder.h"
#include "core/shared_state.h"

namespace memlane {

// These numbers are written to logs: append, never reorder.
enum class Tag : uint8_t {
  Process = 1,
  String,
  Frame,
  NativeFrame,
  Stack,
  Device,
  Stream,
  Pool,
  Settings,
  Note,
  Acquire,
  Release,
  SegmentAdd,
  SegmentRemove,
  Alloc,
  Free,
  Reusable,
  RecordStream,
  Oom,
  Range,
  Work,
  EventRecord,
  EventWait,
  HostSync,
  Destroy,
  GraphNode,
  GraphExec,
  GraphStep,
  GraphLaunch,
};

enum class Destroyed : uint8_t { Stream, Event, Context, GraphNode, GraphExec };

// Encodes one record, holding the Lock meanwhile. All records share one buffer, so whatever may write
// a record of its own, such as internString, has to be called before this is constructed.
class Record {
 public:
  explicit Record(Tag tag) : tag_(tag) {}

  template <class Number>
  [[gnu::always_inline]] Record& number(Number value) {
    makeRoom(0);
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
  // A reading of monotonicNs, which is kept from lying after the last now().
  Record& earlier(uint64_t monotonic);
  [[gnu::always_inline]] Record& address(Address value) {
    makeRoom(0);
    next_ = putAddress(next_, value);
    return *this;
  }
  Record& text(std::string_view value);
  void write() { finish(tag_, next_); }

 private:
  // Past `limit`, there is still room for one number or address.
  struct Buffer {
    uint8_t* payload;
    uint8_t* limit;
  };

  [[gnu::always_inline]] void makeRoom(size_t count) {
    if (MEMLANE_RARELY(buffer_.limit - next_ <= static_cast<ptrdiff_t>(count))) next_ = grow(next_, count);
  }

  static uint8_t* grow(uint8_t* next, size_t count);
  static uint8_t* putVarint(uint8_t* out, uint64_t value);
  static uint8_t* putAddress(uint8_t* out, Address value);
  static uint64_t advanceTime();
  static void finish(Tag tag, uint8_t* end);

  static inline Buffer buffer_{};

  Lock lock_;
  Tag tag_;
  uint8_t* next_ = buffer_.payload;
};

inline void writeDestroy(Destroyed what, uint32_t id) { Record(Tag::Destroy).now().number(what).number(id).write(); }

}  // namespace memlane
