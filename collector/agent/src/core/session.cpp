#include "core/session.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "core/backend.h"
#include "core/host/in_flight.h"
#include "core/job.h"
#include "core/log/clock.h"
#include "core/log/log.h"
#include "core/log/process_identity.h"
#include "core/log/records.generated.h"
#include "core/pools.h"
#include "core/shared_state.h"

namespace memlane {
namespace {

constexpr uint64_t kNever = UINT64_MAX;

enum class Wish { None, Start, Stop };

// What the program asked for before it first used the driver.
std::atomic<Wish> earlyWish{Wish::None};
std::atomic<bool> recording{false};
std::atomic<bool> notedSkippedWork{false};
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
  notedSkippedWork = false;
  recording = true;
}

}  // namespace

__attribute__((destructor)) void endSession() {
  if (isAttached()) host::catchUp();
  closeLog(Ending::Exit);
}

bool beginSession() {
  const char* folder = getenv("MEMLANE_LOG_DIR");
  if (!folder) return false;
  uint64_t delay = setting("MEMLANE_START_AFTER_NS", 0);
  duration = setting("MEMLANE_DURATION_NS", 0);
  bool paused = earlyWish == Wish::None ? delay || setting("MEMLANE_PAUSED", 0) : earlyWish == Wish::Stop;
  Lock lock;
  std::string name = openLog(folder, setting("MEMLANE_MAX_BYTES", kNever));
  records::process(name, hostName(), commandLine(), machineId(), paused, isDeep());
  if (!isAttached()) return false;
  if (uint64_t bytes = setting("MEMLANE_KEEP_BYTES", 0)) keepLast(bytes);
  on_exit([](int status, void*) { noteExit(status); }, nullptr);
  if (delay && earlyWish == Wish::None) startAt = monotonicNs() + delay;
  if (!paused) resume();
  return true;
}

void restartLog(const char* keepIn) {
  if (!isAttached()) return;
  host::catchUp();
  if (Lock lock; requestRestart(keepIn)) Record::endChunk();
}

bool isDeep() {
  static const bool deep = setting("MEMLANE_DEEP", 0);
  return deep;
}

bool isRecording() { return recording.load(std::memory_order_relaxed) && isAttached(); }

void restateMemory() {
  backend::restateMemory();
  restatePools();
}

void startRecording() {
  earlyWish = Wish::Start;
  if (!isAttached()) return;
  Lock lock;
  if (recording) return;
  restateMemory();
  backend::assumeAllComplete();
  resume();
}

void stopRecording() {
  earlyWish = Wish::Stop;
  if (!isAttached()) return;
  Lock lock;
  startAt = kNever;
  if (recording.exchange(false)) backend::assumeAllComplete();
}

void checkDeadline() {
  if (startAt == kNever && endAt == kNever) return;
  uint64_t now = monotonicNs();
  if (now >= startAt) {
    // Another thread may just have called stop().
    if (Lock lock; now >= startAt) startRecording();
  }
  if (now >= endAt) closeLog(Ending::Duration);
}

void noteSkippedWork() {
  if (!notedSkippedWork.exchange(true))
    noteBlindSpot(BlindSpot::Paused, "Work queued while recording was paused was not checked.");
}

}  // namespace memlane

// multiprocessing's forked workers leave this way, which skips destructors but loses nothing.
extern "C" MEMLANE_EXPORT void _exit(int status) {
  if (memlane::noteExit(status)) memlane::closeLog(memlane::Ending::Exit);
  for (;;) syscall(SYS_exit_group, status);
}
