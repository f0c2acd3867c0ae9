// The driver calls InitializeInjection from the first cuInit. The agent then subscribes to its calls.
#include <atomic>

#include "backends/cuda/confirm/confirm.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/subscriber/cupti/callbacks.h"
#include "backends/cuda/subscriber/sanitizer/callbacks.h"
#include "core/log/log.h"
#include "core/session.h"
#include "core/symbols.h"

namespace memlane {
namespace {

std::string subscribe() {
  if (!isDeep()) return subscribeToCupti();
  const std::string obstacle = subscribeToSanitizer();
  if (obstacle.empty()) return "";
  warn("kernels are not watched: " + obstacle);
  note(NoteKind::Notice, "Kernels were not watched: " + obstacle + ".");
  return subscribeToCupti();
}

}  // namespace
}  // namespace memlane

extern "C" MEMLANE_EXPORT int InitializeInjection() {
  using namespace memlane;
  static std::atomic<bool> begun{false};
  if (begun.exchange(true) || !beginSession()) return 1;
  driver();
  confirm::loadPlan();
  if (std::string obstacle = subscribe(); !obstacle.empty()) {
    warn("not recording: " + obstacle);
    note(NoteKind::NotChecked, "Nothing was recorded: " + obstacle + ".");
    closeLog(Ending::NoCallbacks);
    return 1;
  }
  frameworks::initialise();
  return 1;
}
