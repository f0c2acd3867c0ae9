#include "core/host/faults.h"

#include <link.h>
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "core/host/access_queue.h"
#include "core/host/pages.h"
#include "core/host/signals.h"
#include "core/log/clock.h"
#include "core/shared_state.h"
#include "core/stacks/modules.h"

namespace memlane::host {
namespace {

std::atomic<bool> installed{false};
thread_local bool insideDriver = false;

#ifdef __x86_64__

constexpr greg_t kTrapFlag = 0x100, kWriteFault = 2, kFetchFault = 16;

struct Code {
  // The driver's and the agent's; and the C library's, which copies for anyone.
  std::vector<Range> beneathProgram, libc;
};

// One instruction that runs with its pages open, because it accesses a watch's neighbour.
struct Step {
  static constexpr int kMaxFaults = 8;
  int faults;
  Hold holds[kMaxFaults];
  unsigned long mask;
  uint64_t began;
};

thread_local Step step{};
thread_local uint64_t versionAtStrayFault = 0;

bool isIn(const std::vector<Range>& ranges, uintptr_t address) {
  return std::any_of(ranges.begin(), ranges.end(), [&](Range range) { return range.overlaps({address, address + 1}); });
}

bool isDriversAccess(const NativeCalls& calls) {
  const Code& code = processState<Code>();
  const uintptr_t* last = calls.addresses + calls.count;
  const uintptr_t* caller = std::find_if(calls.addresses, last, [&](uintptr_t at) { return !isIn(code.libc, at); });
  return caller != last && isIn(code.beneathProgram, *caller);
}

uint64_t threadTimeNs() {
  timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000'000ull + time.tv_nsec;
}

// Steps get a tenth of the time, and may save up a tenth of a second, so polling beside a watch costs little.
constexpr uint64_t kStepPrice = 10, kCreditNs = 1'000'000'000;
std::atomic<uint64_t> stepsPaidUntil{0};

bool mayStep() { return stepsPaidUntil < monotonicNs() + kCreditNs; }

void payForStep(uint64_t ns) { stepsPaidUntil = std::max(stepsPaidUntil.load(), monotonicNs()) + kStepPrice * ns; }

unsigned long& maskIn(ucontext_t& context) { return context.uc_sigmask.__val[0]; }

// No other handler may run before the trap, but for one that the instruction itself calls up.
void beginStep(Address address, ucontext_t& context) {
  if (step.faults == 0) {
    step.began = threadTimeNs();
    step.mask = std::exchange(maskIn(context), ~0ul);
    for (const int number : {SIGSEGV, SIGTRAP, SIGBUS, SIGFPE, SIGILL}) maskIn(context) &= ~(1ul << (number - 1));
    context.uc_mcontext.gregs[REG_EFL] |= kTrapFlag;
  }
  step.holds[step.faults++] = holdAtOnce({address, address + 1});
}

void endStep(ucontext_t& context) {
  if (step.faults == 0) return;
  context.uc_mcontext.gregs[REG_EFL] &= ~kTrapFlag;
  maskIn(context) = step.mask;
  while (step.faults > 0) release(step.holds[--step.faults]);
  payForStep(threadTimeNs() - step.began);
}

bool hasRoomToUnwind(const ucontext_t& context) {
  constexpr uintptr_t kNeededBytes = 6 << 10;
  const uintptr_t left =
      reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - reinterpret_cast<uintptr_t>(context.uc_stack.ss_sp);
  return left >= std::min<uintptr_t>(kNeededBytes, context.uc_stack.ss_size);
}

// False if it is the driver's.
[[gnu::noinline]] bool queueFault(Range byte, bool writes, const ucontext_t& context) {
  const auto instruction = static_cast<uintptr_t>(context.uc_mcontext.gregs[REG_RIP]);
  NativeCalls calls;
  if (hasRoomToUnwind(context)) {
    findNativeCalls(calls, instruction);
  } else {
    calls.addresses[calls.count++] = instruction;
  }
  if (isDriversAccess(calls)) return false;
  queueAccess(byte, writes, nullptr, calls);
  return true;
}

void onWatchedPage(Range byte, ucontext_t& context) {
  const bool writes = context.uc_mcontext.gregs[REG_ERR] & kWriteFault;
  if (insideDriver) return lapse(extentAround(byte.start));
  if (conflictsWithWatch(byte, writes)) {
    if (queueFault(byte, writes, context)) return;
  } else if (step.faults < Step::kMaxFaults && mayStep()) {
    return beginStep(byte.start, context);
  }
  const Range extent = extentAround(byte.start);
  lapse(extent);
  queueGap(extent);
}

// False if the signal is the program's.
bool handle(int number, const siginfo_t& info, ucontext_t& context) {
  if (number == SIGTRAP) return step.faults > 0 && info.si_code == TRAP_TRACE && (endStep(context), true);
  if (info.si_code != SEGV_ACCERR || context.uc_mcontext.gregs[REG_ERR] & kFetchFault) return false;
  if (const Range byte = Range::of(info.si_addr, 1); sharesPageWithWatch(byte)) {
    return onWatchedPage(byte, context), true;
  }
  // The watch may have ended since the fault. If it was none of the agent's doing, the fault will come again.
  const uint64_t version = protectionVersion();
  return std::exchange(versionAtStrayFault, version) != version;
}

void onSignal(int number, siginfo_t* info, void* opaque) {
  auto& context = *static_cast<ucontext_t*>(opaque);
  const int programErrno = errno;
  const bool handled = handle(number, *info, context);
  errno = programErrno;
  if (handled) return;
  endStep(context);
  passToProgram(number, info, &context);
}

void findCode() {
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void*) {
        Code& code = processState<Code>();
        const bool isLibc = contains(info->dlpi_name, "/libc.so");
        if (!isLibc && !isBeneathProgram({info->dlpi_name})) return 0;
        for (int i = 0; i < info->dlpi_phnum; i++) {
          const auto& part = info->dlpi_phdr[i];
          const Address start = info->dlpi_addr + part.p_vaddr;
          if (part.p_type == PT_LOAD)
            (isLibc ? code.libc : code.beneathProgram).push_back({start, start + part.p_memsz});
        }
        return 0;
      },
      nullptr);
}

// The driver loads the agent even where it was not preloaded, and a sanitizer's runtime may come first.
bool isInterposed() {
  const auto moduleOf = [](const void* address) {
    return moduleHolding(reinterpret_cast<uintptr_t>(address)).loadBias;
  };
  const auto isOwn = [&](const char* name) { return moduleOf(dlsym(RTLD_DEFAULT, name)) == moduleOf(&installed); };
  return isOwn("read") && isOwn("sigaction");
}

bool install() {
  const char* choice = std::getenv("MEMLANE_WATCH_HOST");
  if ((choice && std::string_view(choice) == "0") || !isInterposed()) return false;
  findCode();
  takeSignals(onSignal);
  pthread_atfork(nullptr, nullptr, [] {
    installed = false;
    stopWatchingAfterFork();
    returnSignals();
  });
  return installed = true;
}

#else

// Other processors cannot step from user space.
bool install() { return false; }

#endif

}  // namespace

bool handleFaults() {
  static const bool succeeded = install();
  return succeeded;
}

bool handlesFaults() { return installed.load(std::memory_order_relaxed); }

void setInsideDriver(bool inside) { insideDriver = inside; }

bool isInsideDriver() { return insideDriver; }

}  // namespace memlane::host
