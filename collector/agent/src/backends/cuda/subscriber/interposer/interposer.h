// The subscriber that leaves CUPTI to other tools. Before the program first looks into the driver, each relevant
// function that the driver exports is replaced by a wrapper, whether the program links to it or asks dlsym or
// cuGetProcAddress.
#pragma once

namespace memlane::interposer {

// Does nothing if the driver is not loaded, or has been seen to. May not be called under the Lock.
void wrapDriver();

// Whether this thread is in a call of cuInit after which the wrappers will deliver.
bool isAboutToSubscribe();

}  // namespace memlane::interposer
