// Turns the page faults on watched memory into host accesses, and lets the program go on.
#pragma once

namespace memlane::host {

// Installs the handlers, once. False if this process cannot be watched safely. Not under the Lock.
bool handleFaults();
bool handlesFaults();

// What a thread accesses between these moments, the driver or the agent does.
void setInsideDriver(bool inside);
bool isInsideDriver();

}  // namespace memlane::host
