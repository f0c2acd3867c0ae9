// The driver calls InitializeInjection from the first cuInit. If that call did not come through the interposer, others
// would not either, and the agent subscribes through one of NVIDIA's libraries.
#include "backends/cuda/startup.h"
#include "backends/cuda/subscriber/cupti/callbacks.h"
#include "backends/cuda/subscriber/interposer/interposer.h"
#include "backends/cuda/subscriber/sanitizer/callbacks.h"
#include "core/log/log.h"
#include "core/recorder.h"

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
  if (!memlane::interposer::isAboutToSubscribe()) memlane::startAgent(memlane::subscribe);
  return 1;
}
