#include "core/host/signals.h"

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "core/host/access_queue.h"
#include "core/host/libc.h"
#include "core/host/pages.h"
#include "core/recorder.h"

namespace memlane::host {
namespace {

// The kernel's mask has one word, and so has the one in a signal's context.
using Mask = uint64_t;
constexpr Mask bitOf(int number) { return Mask{1} << (number - 1); }
constexpr Mask kShared = bitOf(SIGSEGV) | bitOf(SIGTRAP);

Mask maskOf(const sigset_t& set) {
  Mask mask;
  std::memcpy(&mask, &set, sizeof mask);
  return mask;
}

void assign(sigset_t& set, Mask mask) { std::memcpy(&set, &mask, sizeof mask); }

void changeMask(int how, Mask mask) {
  sigset_t set{};
  assign(set, mask);
  next_pthread_sigmask.get()(how, &set, nullptr);
}

// What the program asked for. A handler may be reading one version while the next is written.
class ProgramAction {
 public:
  struct sigaction get() const { return versions_[current_]; }
  void set(const struct sigaction& action) {
    const unsigned next = ++count_ % kVersions;
    versions_[next] = action;
    current_ = next;
  }

 private:
  static constexpr unsigned kVersions = 8;
  struct sigaction versions_[kVersions]{};
  std::atomic<unsigned> count_{0}, current_{0};
};

ProgramAction onSegv, onTrap;
SignalHandler ownHandler = nullptr;
// A child of vfork shares this memory, but has handlers of its own.
std::atomic<pid_t> owner{0};
// The shared signals that each other handler, and this thread, believes to be blocked.
std::atomic<Mask> blockedInHandler[NSIG];
thread_local Mask blocked = 0;
thread_local Hold handlerHold = kNoHold;

ProgramAction& actionOf(int number) { return number == SIGSEGV ? onSegv : onTrap; }

bool isTaken(int number) { return (number == SIGSEGV || number == SIGTRAP) && owner && owner == getpid(); }

// A handler for stack overflows needs its alternate stack.
void install(int number, const struct sigaction& programs) {
  actionOf(number).set(programs);
  struct sigaction own{};
  own.sa_sigaction = ownHandler;
  own.sa_flags = SA_SIGINFO | (programs.sa_flags & (SA_ONSTACK | SA_RESTART));
  sigfillset(&own.sa_mask);
  next_sigaction.get()(number, &own, nullptr);
}

void sendAgain(int number, siginfo_t* info) {
  syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info);
}

void runHandler(const struct sigaction& action, int number, siginfo_t* info, ucontext_t* context) {
  if (action.sa_flags & SA_RESETHAND) install(number, {});
  // It runs with the signal truly blocked, so that a crash inside it ends the process. No watch may fault meanwhile.
  if (handlerHold == kNoHold) handlerHold = holdAtOnce(kAllMemory);
  queueGap(kAllMemory);
  const Mask own = action.sa_flags & SA_NODEFER ? 0 : bitOf(number);
  changeMask(SIG_SETMASK, maskOf(context->uc_sigmask) | maskOf(action.sa_mask) | own);
  if (action.sa_flags & SA_SIGINFO) {
    action.sa_sigaction(number, info, context);
  } else {
    action.sa_handler(number);
  }
  changeMask(SIG_SETMASK, ~Mask{0});
  release(std::exchange(handlerHold, kNoHold));
}

template <class Change>
int changeProgramMask(int how, const sigset_t* set, sigset_t* old, Change change) {
  if (!isDeep()) return change(how, set, old);
  sigset_t allowed{};
  const Mask before = blocked, asked = set ? maskOf(*set) & kShared : 0;
  if (set) assign(allowed, how == SIG_UNBLOCK ? maskOf(*set) : maskOf(*set) & ~kShared);
  if (const int failure = change(how, set ? &allowed : nullptr, old)) return failure;
  if (old) assign(*old, maskOf(*old) | before);
  if (set) blocked = how == SIG_BLOCK ? before | asked : how == SIG_UNBLOCK ? before & ~asked : asked;
  return 0;
}

// A mask outlives exec.
[[gnu::constructor]] void adoptInheritedMask() {
  if (!isDeep()) return;
  sigset_t shared{}, old{};
  assign(shared, kShared);
  next_pthread_sigmask.get()(SIG_UNBLOCK, &shared, &old);
  blocked |= maskOf(old) & kShared;
}

}  // namespace

void takeSignals(SignalHandler handler) {
  ownHandler = handler;
  for (const int number : {SIGSEGV, SIGTRAP}) {
    struct sigaction programs{};
    next_sigaction.get()(number, nullptr, &programs);
    install(number, programs);
  }
  owner = getpid();
}

bool stillHasSignals() {
  for (const int number : {SIGSEGV, SIGTRAP}) {
    struct sigaction current{};
    next_sigaction.get()(number, nullptr, &current);
    if (current.sa_sigaction != ownHandler) return false;
  }
  return true;
}

void returnSignals() {
  if (!owner.exchange(0) || !stillHasSignals()) return;
  for (const int number : {SIGSEGV, SIGTRAP}) {
    const struct sigaction programs = actionOf(number).get();
    next_sigaction.get()(number, &programs, nullptr);
  }
}

void passToProgram(int number, siginfo_t* info, ucontext_t* context) {
  const struct sigaction action = actionOf(number).get();
  const bool wasSent = info->si_code <= 0, isBlocked = blocked & bitOf(number);
  if (wasSent && isBlocked) {
    // It has to stay pending, and so be blocked in earnest.
    stopWatching();
    assign(context->uc_sigmask, maskOf(context->uc_sigmask) | bitOf(number));
    return sendAgain(number, info);
  }
  if (wasSent && action.sa_handler == SIG_IGN) return;
  if (!isBlocked && action.sa_handler != SIG_IGN && action.sa_handler != SIG_DFL) {
    return runHandler(action, number, info, context);
  }
  const struct sigaction fatal{};
  next_sigaction.get()(number, &fatal, nullptr);
  sendAgain(number, info);
}

void endProgramHandler() {
  if (handlerHold == kNoHold) return;
  changeMask(SIG_UNBLOCK, kShared);
  queueGap(kAllMemory);
  release(std::exchange(handlerHold, kNoHold));
}

MEMLANE_NEXT(sigprocmask, int(int, const sigset_t*, sigset_t*))
MEMLANE_NEXT(signal, sighandler_t(int, sighandler_t))

extern "C" MEMLANE_EXPORT int sigaction(int number, const struct sigaction* action, struct sigaction* old) noexcept {
  if (!isDeep() || number <= 0 || number >= NSIG) return next_sigaction.get()(number, action, old);
  if (isTaken(number)) {
    const struct sigaction previous = actionOf(number).get();
    if (action) install(number, *action);
    if (old) *old = previous;
    return 0;
  }
  struct sigaction allowed = action ? *action : decltype(allowed){};
  const Mask before = blockedInHandler[number];
  const Mask asked = bitOf(number) & kShared ? 0 : maskOf(allowed.sa_mask) & kShared;
  assign(allowed.sa_mask, maskOf(allowed.sa_mask) & ~asked);
  if (next_sigaction.get()(number, action ? &allowed : nullptr, old)) return -1;
  if (old) assign(old->sa_mask, maskOf(old->sa_mask) | before);
  if (action) blockedInHandler[number] = asked;
  return 0;
}

extern "C" MEMLANE_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  if (!isTaken(number) || handler == SIG_ERR) return next_signal.get()(number, handler);
  const sighandler_t previous = actionOf(number).get().sa_handler;
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  install(number, action);
  return previous;
}

extern "C" MEMLANE_EXPORT int pthread_sigmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  return changeProgramMask(how, set, old, next_pthread_sigmask.get());
}

extern "C" MEMLANE_EXPORT int sigprocmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  return changeProgramMask(how, set, old, next_sigprocmask.get());
}

}  // namespace memlane::host
