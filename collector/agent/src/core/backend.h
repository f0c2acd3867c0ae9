// What the core asks of the backend, which follows one vendor's driver and defines these.
#pragma once

#include <string_view>

namespace memlane::backend {

// Whether any stream is being captured into a graph.
bool isCapturing();
// The driver, or the library that reports its calls.
bool isDriverModule(std::string_view path);
// A pool could not serve a request. Not under the Lock.
void onPoolFailure(int device);

// These two need the Lock.
// Writes the driver's live memory that a pause kept out of the log.
void restateMemory();
// Ordering is not logged during a pause. Taking all work as done at both ends avoids false alarms.
void assumeAllComplete();

}  // namespace memlane::backend
