#include "core/log/clock.h"

#include <ctime>

#include "core/shared_state.h"

namespace memlane {
namespace {

uint64_t readClock(clockid_t clock) {
  timespec now;
  clock_gettime(clock, &now);
  return static_cast<uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(now.tv_nsec);
}

}  // namespace

uint64_t monotonicNs() { return readClock(CLOCK_MONOTONIC); }

uint64_t unixNs() { return readClock(CLOCK_REALTIME); }

#ifdef __x86_64__
namespace {

// About a tenth of a millisecond, which also bounds the error where processors' counters disagree.
constexpr uint64_t kTrustedTicks = 1 << 18;

struct Reading {
  uint64_t ticks;
  uint64_t ns;
  double nsPerTick;
} last;

[[gnu::cold, gnu::noinline]] uint64_t readAgain() {
  const uint64_t ns = monotonicNs(), ticks = __builtin_ia32_rdtsc();
  const bool plausible = last.ticks && ticks > last.ticks && ns - last.ns < 2 * (ticks - last.ticks);
  last = {ticks, ns, plausible ? static_cast<double>(ns - last.ns) / static_cast<double>(ticks - last.ticks) : 0};
  return ns;
}

}  // namespace

// Between two readings of the clock, the processor's counter tells the time.
[[gnu::hot]] uint64_t quickMonotonicNs() {
  const uint64_t ticks = __builtin_ia32_rdtsc() - last.ticks;
  if (MEMLANE_RARELY(ticks >= kTrustedTicks)) return readAgain();
  return last.ns + static_cast<int64_t>(static_cast<int64_t>(ticks) * last.nsPerTick);
}
#else
uint64_t quickMonotonicNs() { return monotonicNs(); }
#endif

}  // namespace memlane
