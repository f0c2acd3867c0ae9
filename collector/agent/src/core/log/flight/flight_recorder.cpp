#include "core/log/flight/flight_recorder.h"

#include <algorithm>
#include <utility>

namespace memlane::flight {

FlightRecorder::FlightRecorder(const std::string& logPath, size_t headerBytes, uint64_t limit, Succeed succeed)
    : logPath_(logPath), headerBytes_(headerBytes), limit_(limit), succeed_(succeed) {}

bool FlightRecorder::advance(const Chunks::Sealed& chunk, Chunks::Start next) {
  holdsFailure_ |= state_.absorb(chunk.records);
  if (successor_ && !copy(chunk)) return false;
  stretchBytes_ += chunk.records.size();
  // Restating must not come to cost more than recording does.
  if (stretchBytes_ + MappedFile::kWindowBytes <= std::max(limit_ / 2, restatedBytes_)) return true;
  if (successor_ && !handOver(std::exchange(holdsFailure_, false) ? folderForFailure() : "")) return false;
  // A first chunk whose index is not 0 tells the reader that something was lost.
  return beginSuccessor(next, 1);
}

bool FlightRecorder::restart(const Chunks::Sealed& chunk, Chunks::Start next, const std::string& keepIn) {
  state_.absorb(chunk.records);
  holdsFailure_ = false;
  discardSuccessor();
  return beginSuccessor(next, 0) && handOver(keepIn);
}

void FlightRecorder::discardSuccessor() {
  if (!successor_) return;
  successor_->file.remove();
  successor_->file.close(0);
  successor_.reset();
}

bool FlightRecorder::beginSuccessor(Chunks::Start start, uint32_t firstIndex) {
  Successor& next = successor_.emplace(Successor{{}, Chunks(firstIndex)});
  bool fits =
      next.file.create(logPath_ + ".next", std::string(headerBytes_, '\0')) && next.chunks.begin(next.file, start);
  state_.restate([&](const Portable& record) {
    if (fits && next.chunks.isFull(next.file)) {
      next.chunks.seal(next.file, next.file.size());
      fits = next.chunks.begin(next.file, start);
    }
    const std::string bytes = record.encoded();
    fits = fits && next.file.append(bytes.data(), bytes.size());
  });
  if (fits) next.chunks.seal(next.file, next.file.size());
  restatedBytes_ = next.file.size();
  stretchBytes_ = 0;
  return fits;
}

bool FlightRecorder::copy(const Chunks::Sealed& chunk) {
  auto& [file, chunks] = *successor_;
  if (!chunks.begin(file, chunk.start) || !file.append(chunk.records.data(), chunk.records.size())) return false;
  chunks.seal(file, file.size());
  return true;
}

bool FlightRecorder::handOver(const std::string& keepIn) {
  if (!succeed_(*successor_, keepIn)) return false;
  successor_.reset();
  return true;
}

// A search for the largest batch fails early and often, and must not displace the failure on the third day.
std::string FlightRecorder::folderForFailure() {
  const char* name = std::exchange(hasSavedFailure_, true) ? "oom-last.saved" : "oom-first.saved";
  return logPath_.substr(0, logPath_.rfind('/') + 1) + name;
}

}  // namespace memlane::flight
