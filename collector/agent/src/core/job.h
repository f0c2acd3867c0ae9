// What the log says of the process's place in its job, and of how it ended.
#pragma once

namespace memlane {

// A program may name its job late, so this is called with each new GPU and at exit. It writes only what is new.
void noteJob();
// Where the log is in the middle of a record, this writes nothing and returns false.
bool noteExit(int status);

}  // namespace memlane
