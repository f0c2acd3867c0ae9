// Keeps a log bounded. Halfway to the limit it begins a successor with what is live, and copies each later chunk there
// too. At the limit the successor takes the log's name. So the log is whole at every moment, however the process ends,
// and nothing is done but when a chunk is sealed. All of this needs the Lock.
#pragma once

#include <optional>

#include "core/log/chunks.h"
#include "core/log/flight/live_state.h"

namespace memlane::flight {

struct Successor {
  MappedFile file;
  Chunks chunks;
};

// Puts the successor in the log's place. The log is moved into `folder`, or removed if that is empty.
using Succeed = bool (*)(Successor& successor, const std::string& folder);

class FlightRecorder {
 public:
  FlightRecorder(const std::string& logPath, size_t headerBytes, uint64_t limit, Succeed succeed);

  // These two take the chunk that was just sealed, and where the next will start. False if the disk is full.
  bool advance(const Chunks::Sealed& chunk, Chunks::Start next);
  // The log begins anew with what is live. It does not count as having lost anything, since the program asked.
  bool restart(const Chunks::Sealed& chunk, Chunks::Start next, const std::string& keepIn);
  void discardSuccessor();

 private:
  bool beginSuccessor(Chunks::Start start, uint32_t firstIndex);
  bool copy(const Chunks::Sealed& chunk);
  bool handOver(const std::string& keepIn);
  std::string folderForFailure();

  const std::string logPath_;
  const size_t headerBytes_;
  const uint64_t limit_;
  const Succeed succeed_;
  LiveState state_;
  std::optional<Successor> successor_;
  // Since the successor began.
  uint64_t stretchBytes_ = 0;
  uint64_t restatedBytes_ = 0;
  bool holdsFailure_ = false;
  bool hasSavedFailure_ = false;
};

}  // namespace memlane::flight
