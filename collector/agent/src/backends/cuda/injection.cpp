// The driver calls InitializeInjection from the first cuInit. The agent then subscribes to CUPTI's callbacks.
#include <atomic>

#include "backends/cuda/driver.h"
#include "backends/cuda/subscriber/callbacks.h"
#include "backends/cuda/subscriber/cupti_search.h"
#include "core/log/log.h"
#include "core/session.h"
#include "core/symbols.h"

namespace memlane {
namespace {

constexpr uint32_t kCupti12_4 = 22;

// Returns what stands in the way, or nothing.
std::string subscribe() {
  std::string obstacle =
      "CUPTI was not found; install the CUDA toolkit or the nvidia-cuda-cupti wheel, or set MEMLANE_CUPTI to "
      "libcupti.so";
  for (const std::string& path : cuptiCandidates()) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (!library) continue;
    decltype(cuptiGetVersion)* getVersion;
    decltype(cuptiSubscribe)* join;
    decltype(cuptiEnableCallback)* enable;
    uint32_t version = 0;
    if (!lookUp(getVersion, library, "cuptiGetVersion") || !lookUp(join, library, "cuptiSubscribe") ||
        !lookUp(enable, library, "cuptiEnableCallback") || getVersion(&version) != CUPTI_SUCCESS ||
        version < kCupti12_4) {
      obstacle = path + " is not the CUPTI of CUDA 12.4 or later";
      continue;
    }
    CUpti_SubscriberHandle subscriber;
    CUptiResult result = join(&subscriber, onCallback, nullptr);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
      return "CUPTI is already taken by another tool, such as Nsight or a profiler that started first";
    }
    if (result == CUPTI_SUCCESS) {
      enableCallbacks(enable, subscriber);
      return "";
    }
    obstacle = path + " does not work with this driver (CUPTI error " + std::to_string(result) + ")";
  }
  return obstacle;
}

}  // namespace
}  // namespace memlane

extern "C" MEMLANE_EXPORT int InitializeInjection() {
  using namespace memlane;
  static std::atomic<bool> begun{false};
  if (begun.exchange(true) || !beginSession()) return 1;
  driver();
  if (std::string obstacle = subscribe(); !obstacle.empty()) {
    warn("not recording: " + obstacle);
    note(NoteKind::NotChecked, "Nothing was recorded: " + obstacle + ".");
    closeLog(Ending::NoCallbacks);
    return 1;
  }
  frameworks::initialise();
  return 1;
}
