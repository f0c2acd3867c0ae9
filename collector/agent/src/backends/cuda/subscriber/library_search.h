#pragma once

#include <string>
#include <vector>

namespace memlane {

// Where CUPTI may be, best first: a copy that is already loaded, the program's pip wheel, a toolkit.
// MEMLANE_CUPTI names the only one to try.
std::vector<std::string> cuptiCandidates();
// The same for the Sanitizer API and MEMLANE_SANITIZER. The copy that the build put beside the agent comes last.
std::vector<std::string> sanitizerCandidates();

}  // namespace memlane
