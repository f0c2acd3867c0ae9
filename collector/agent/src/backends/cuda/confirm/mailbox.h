// What the host and the two kernels of one delay tell each other, through mapped memory.
#pragma once

#include <cstdint>

namespace memlane::confirm {

constexpr unsigned kDelayThreads = 256;

enum class Request : uint32_t { Hold, Measure, Release, Abandon };
enum class Stage : uint32_t { Queued, Holding, Measured, Released, Done };

struct alignas(64) Mailbox {
  // The host writes these three, `request` last.
  uint64_t address;
  uint64_t size;
  Request request;

  // The GPU writes the rest, `stage` last.
  Stage stage;
  uint32_t wasMeasured;
  uint32_t timedOut;
  // Digests of the bytes: before either side, after the later side alone, and after both.
  uint64_t beforeBoth;
  uint64_t afterLater;
  uint64_t afterBoth;
};

}  // namespace memlane::confirm
