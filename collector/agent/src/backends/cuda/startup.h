#pragma once

#include <string>

namespace memlane {

// Opens the log and starts a subscriber, which returns what stands in its way, or nothing. Only the first call does so;
// one on another thread waits for it.
void startAgent(std::string (*subscribe)());

}  // namespace memlane
