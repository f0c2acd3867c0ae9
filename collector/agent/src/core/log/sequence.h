// One counter for the processes that write to a folder from one machine. Their clocks are too coarse to order their
// calls. All of this needs the Lock.
#pragma once

#include <cstdint>
#include <string>

namespace memlane {

void joinSequence(const std::string& folder);
// 0 if there is no counter.
uint64_t nextSequence();

// Processes contend for the counter, so records draw from it only once this one has shared memory or an event.
inline bool sharesWithOtherProcess = false;

inline uint64_t sequenceIfSharing() { return __builtin_expect(sharesWithOtherProcess, false) ? nextSequence() : 0; }

}  // namespace memlane
