// The values that records are made of.
#pragma once

#include <cstdint>

#include "core/log/enumerations.generated.h"

namespace memlane {

using Address = uint64_t;
using StringId = uint32_t;
using FrameId = uint32_t;
using StackId = uint32_t;
using StreamId = uint32_t;
using PoolId = uint32_t;
using ContextId = uint32_t;

constexpr StackId kNoStack = 0;
constexpr StreamId kNoStream = 0;
constexpr int kHost = -1;
constexpr uint64_t kUnknownSize = UINT64_MAX;

// What is waited for, or recorded in an event.
struct Scope {
  enum Kind : uint8_t { Stream, Context, Event };
  Kind kind;
  // 0 for something unknown, about which nothing is written.
  uint32_t id;

  bool operator==(const Scope& other) const { return kind == other.kind && id == other.id; }
};

// Of a pitched copy: the bytes of each row, and from one to the next.
struct Rows {
  uint32_t width = 0;
  uint32_t pitch = 0;

  explicit operator bool() const { return pitch; }
};

// The other contexts that a plain peer copy serialises with, or 0.
struct Peers {
  ContextId to = 0;
  ContextId from = 0;

  explicit operator bool() const { return to | from; }
};

}  // namespace memlane
