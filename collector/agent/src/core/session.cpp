#include "core/session.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/memory/driver_memory.h"
#include "backends/cuda/ordering/ordering.h"
#include "core/log/clock.h"
#include "core/log/log.h"
#include "core/pools.h"
#include "core/shared_state.h"

namespace memlane {
namespace {

constexpr uint64_t kNever = UINT64_MAX;

enum class Wish { None, Start, Stop };

std::atomic<Wish> wishBeforeCuda{Wish::None};
std::atomic<bool> recording{false};
std::atomic<uint64_t> startAt{kNever};
std::atomic<uint64_t> endAt{kNever};

uint64_t setting(const char* name, uint64_t otherwise) {
  const char* value = getenv(name);
  return value ? strtoull(value, nullptr, 10) : otherwise;
}

uint64_t duration = 0;

void resume() {
  startAt = kNever;
  if (duration && endAt == kNever) endAt = monotonicNs() + duration;
  recording = true;
}

__attribute__((destructor)) void endSession() { closeLog(Ending::Exit); }

}  // namespace

bool beginSession() {
  const char* folder = getenv("MEMLANE_LOG_DIR");
  if (!folder) return false;
  uint64_t delay = setting("MEMLANE_START_AFTER_NS", 0);
  duration = setting("MEMLANE_DURATION_NS", 0);
  bool paused = wishBeforeCuda == Wish::None ? delay || setting("MEMLANE_PAUSED", 0) : wishBeforeCuda == Wish::Stop;
  if (!openLog(folder, setting("MEMLANE_MAX_BYTES", kNever), paused)) return false;
  if (delay && wishBeforeCuda == Wish::None) startAt = monotonicNs() + delay;
  if (!paused) resume();
  return true;
}

bool isRecording() { return recording.load(std::memory_order_relaxed) && isAttached(); }

bool isLoggingMemory() { return isRecording() || anyCapture(); }

void restateMemory() {
  restateDriverMemory();
  restatePools();
}

void startRecording() {
  wishBeforeCuda = Wish::Start;
  if (!isAttached()) return;
  Lock lock;
  if (recording) return;
  restateMemory();
  assumeAllComplete();
  resume();
}

void stopRecording() {
  wishBeforeCuda = Wish::Stop;
  if (!isAttached()) return;
  Lock lock;
  startAt = kNever;
  if (recording.exchange(false)) assumeAllComplete();
}

void checkDeadline() {
  if (startAt == kNever && endAt == kNever) return;
  uint64_t now = monotonicNs();
  if (now >= startAt) startRecording();
  if (now >= endAt) closeLog(Ending::Duration);
}

void noteSkippedWork() {
  static std::atomic<bool> noted{false};
  if (!noted.exchange(true)) note(NoteKind::NotChecked, "Work queued while recording was paused was not checked.");
}

}  // namespace memlane

// multiprocessing's forked workers leave this way, which skips destructors but loses nothing.
extern "C" MEMLANE_EXPORT void _exit(int status) {
  memlane::markExit();
  for (;;) syscall(SYS_exit_group, status);
}
