// The process's log file. docs/log-format.md describes its bytes.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/log/chunks.h"
#include "core/recorder.h"

namespace memlane {

enum class Ending : uint32_t { Open, Exit, DiskFull, SizeLimit, Duration, NoCallbacks, Fault, Saved };

// Returns the file's name. If it cannot be made, a line on stderr says so and isAttached stays false.
std::string openLog(const char* folder, uint64_t maxBytes);
// Makes the open log a flight recorder's, which holds what is live and at most the last `bytes`. Needs the Lock.
void keepLast(uint64_t bytes);
// Has restartLog of session.h happen as the next chunk begins. False without a flight recorder. Needs the Lock.
bool requestRestart(const std::string& keepIn);
// Nothing is recorded afterwards.
[[gnu::cold]] void closeLog(Ending ending);
// A process that only asked whether there is a GPU leaves no log at exit. Needs the Lock.
void markGpuUsed();
// Whether a signal handler, or code after vfork, may write to the log and close it.
bool canEndLogAtOnce();

// Nanoseconds from the opening of the log, or 0 if that came later.
uint64_t logTime(uint64_t monotonic);
uint32_t threadId();
// One line on stderr.
[[gnu::cold]] void warn(std::string_view text);

// These three need the Lock.
// True if the record has filled its chunk, so that the next has to begin.
bool appendRecord(const uint8_t* bytes, size_t count);
void beginChunk(Chunks::Start start);
// Asks memlane-run to look up a place after the run: a line of a source file or an offset in a module.
void requestLookup(Language language, std::string_view file, uint64_t position);

}  // namespace memlane
