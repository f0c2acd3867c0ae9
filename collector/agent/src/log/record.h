#pragma once

#include <cstdint>
#include <string_view>

#include "recorder.h"
#include "shared_state.h"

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
  explicit Record(Tag tag);

  template <class Number>
  Record& number(Number value) {
    return varint(static_cast<uint64_t>(value));
  }
  // One more than the value, so that kUnknownSize and kHost both become 0.
  Record& size(uint64_t bytes) { return varint(bytes + 1); }
  Record& device(int index) { return number(index + 1); }
  Record& now();
  Record& address(Address value);
  // Starts fetching what address() will need for this value.
  void expect(Address value) const;
  Record& text(std::string_view value);
  void write();

 private:
  struct Encoder;
  Record& varint(uint64_t value);
  uint8_t* room(size_t count);

  Lock lock_;
  Encoder& encoder_;
  Tag tag_;
  size_t end_;
};

inline void writeDestroy(Destroyed what, uint32_t id) { Record(Tag::Destroy).now().number(what).number(id).write(); }

}  // namespace memlane
