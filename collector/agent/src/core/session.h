// When the agent records: its start, pauses, limits and end.
#pragma once

namespace memlane {

// Opens the log as the environment asks. False if there is to be none.
bool beginSession();
// Applies --start-after and --duration.
void checkDeadline();
// Says that work went unrecorded during a pause.
[[gnu::cold]] void noteSkippedWork();

// A graph outlives a pause, and its nodes point into whatever is live when they are made. So memory
// is logged not only while recording but also during a capture. Both need the Lock.
bool isLoggingMemory();
// Writes the live memory that a pause kept out of the log.
void restateMemory();

}  // namespace memlane
