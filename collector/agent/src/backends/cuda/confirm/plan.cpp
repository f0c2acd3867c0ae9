#include "backends/cuda/confirm/plan.h"

#include <unistd.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "core/log/interning.h"
#include "core/log/log.h"
#include "core/log/process_identity.h"

namespace memlane::confirm {
namespace {

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

std::string readLine(FILE* file) {
  std::string line;
  for (int c; (c = fgetc(file)) != EOF && c != '\n';) line += static_cast<char>(c);
  return line;
}

uint64_t readNumber(FILE* file) { return strtoull(readLine(file).c_str(), nullptr, 10); }

Site readSite(FILE* file) {
  const std::string name = readLine(file);
  return {name.empty() ? 0 : internString(name), readLine(file), readNumber(file)};
}

}  // namespace

// One value to a line, in the order of the structs' members. A list begins with its length.
Plan readPlan(const char* path) {
  const File owner(fopen(path, "re"), fclose);
  FILE* file = owner.get();
  if (!file) {
    warn(std::string("nothing can be confirmed: cannot read ") + path);
    return {};
  }
  Plan plan{std::chrono::milliseconds(readNumber(file)), {}};
  for (uint64_t targets = readNumber(file); targets > 0 && !feof(file); targets--) {
    Target target{readSite(file), readSite(file), readNumber(file), readNumber(file), {}};
    for (uint64_t count = readNumber(file); count > 0 && !feof(file); count--) {
      target.occurrences.push_back(readNumber(file));
    }
    plan.targets.push_back(std::move(target));
  }
  return plan;
}

std::string linesOf(const Work& work) { return pythonLinesOf(work.stack) + "<" + pythonLinesOf(work.forwardStack); }

void writeResult(size_t target, uint64_t occurrence, std::string_view result) {
  static const std::string& path = *new std::string(std::string(getenv("MEMLANE_CONFIRM")) + "." + hostName() + "-" +
                                                    std::to_string(getpid()) + ".attempts");
  const File file(fopen(path.c_str(), "ae"), fclose);
  if (!file) return warn("cannot write " + path);
  fprintf(file.get(), "%zu %" PRIu64 " %s\n", target, occurrence, std::string(result).c_str());
}

}  // namespace memlane::confirm
