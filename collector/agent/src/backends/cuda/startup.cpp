#include "backends/cuda/startup.h"

#include <cstdlib>
#include <mutex>
#include <utility>

#include "backends/cuda/confirm/confirm.h"
#include "backends/cuda/driver.h"
#include "core/log/log.h"
#include "core/session.h"
#include "core/stacks/modules.h"

namespace memlane {
namespace {

void noteIfNvtxIsTaken() {
  const char* tool = getenv("NVTX_INJECTION64_PATH");
  if (!tool || contains(tool, "libmemlane.")) return;
  note(NoteKind::Notice, "Another tool receives NVTX's calls, so ranges and pools that they describe were not seen.");
}

}  // namespace

void startAgent(std::string (*subscribe)()) {
  static std::recursive_mutex starting;
  static bool started = false;
  std::lock_guard guard(starting);
  if (std::exchange(started, true) || !beginSession()) return;
  driver();
  confirm::loadPlan();
  if (std::string obstacle = subscribe(); !obstacle.empty()) {
    warn("not recording: " + obstacle);
    note(NoteKind::NotChecked, "Nothing was recorded: " + obstacle + ".");
    return closeLog(Ending::NoCallbacks);
  }
  noteIfNvtxIsTaken();
  frameworks::initialise();
}

}  // namespace memlane
