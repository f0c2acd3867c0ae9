// When the agent records: its start, pauses, limits and end.
#pragma once

namespace memlane {

// Opens the log as the environment asks. False if there is to be none.
bool beginSession();
void endSession();
// A flight recorder's log begins anew with what is live. The old one is moved into `keepIn`, unless that is empty.
void restartLog(const char* keepIn);
// Applies --start-after and --duration.
void checkDeadline();
// Says that work went unrecorded during a pause. Not under the Lock.
[[gnu::cold]] void noteSkippedWork();

// Writes the live memory that a pause kept out of the log. Needs the Lock.
void restateMemory();

}  // namespace memlane
