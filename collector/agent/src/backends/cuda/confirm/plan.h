// The findings to make happen, as memlane-run hands them over, and the file that takes the result of each attempt.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "core/recorder.h"

namespace memlane::confirm {

struct Site {
  // The kernel or call. 0 for a later side that is not work on a stream.
  StringId name = 0;
  // The Python lines that lead to it.
  std::string lines;
  // From the pointer that it is handed to the bytes in conflict.
  uint64_t offset = 0;
};

struct Target {
  Site earlier;
  Site later;
  uint64_t size;
  // Which of the earlier side's accesses was in conflict.
  size_t access;
  // Of the earlier site, from 1.
  std::vector<uint64_t> occurrences;
};

struct Plan {
  std::chrono::nanoseconds limit;
  std::vector<Target> targets;
};

Plan readPlan(const char* path);
std::string linesOf(const Work& work);
// memlane_run/outcomes.py lists the results.
void writeResult(size_t target, uint64_t occurrence, std::string_view result);

}  // namespace memlane::confirm
