// The kernel does not fault on a protected page: the call fails with EFAULT. So the C library's calls that move data
// hold their buffers open, and count as accesses themselves. Without a watch to mind, they are passed straight on.
//
// A thread can be cancelled inside these, and the agent has its own C++ runtime, so they hold nothing with a
// destructor.
#undef _FORTIFY_SOURCE

#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>

#include "core/host/access_queue.h"
#include "core/host/faults.h"
#include "core/host/libc.h"
#include "core/host/pages.h"
#include "core/host/watchable.h"
#include "core/recorder.h"
#include "core/shared_state.h"

namespace memlane::host {
namespace {

// What the call does to its buffer.
constexpr bool kFills = true, kSends = false;

[[gnu::noinline]] void queueCall(const char* name, Range bytes, bool writes) {
  const int programErrno = errno;
  NativeCalls calls;
  findNativeCalls(calls, 0);
  queueAccess(bytes, writes, name, calls);
  errno = programErrno;
}

// The call returns how many `unit`s it moved.
template <class Call>
auto overBuffers(const char* name, bool writes, const iovec* buffers, size_t count, size_t unit, Call call) {
  constexpr size_t kMaxHolds = 8;
  Range ranges[kMaxHolds];
  for (size_t i = 0; i < count; i++) {
    const Range bytes = Range::of(buffers[i].iov_base, buffers[i].iov_len);
    Range& range = ranges[std::min(i, kMaxHolds - 1)];
    if (!bytes.empty()) range = range.empty() ? bytes : range.hull(bytes);
  }
  Hold holds[kMaxHolds];
  for (size_t i = 0; i < kMaxHolds; i++) holds[i] = ranges[i].empty() ? kNoHold : holdSurely(ranges[i], writes);
  const auto result = call();
  for (size_t i = 0, left = result > 0 && !isInsideDriver() ? result * unit : 0; i < count && left > 0; i++) {
    const Range bytes = Range::of(buffers[i].iov_base, std::min(left, buffers[i].iov_len));
    if (conflictsWithWatch(bytes, writes)) queueCall(name, bytes, writes);
    left -= bytes.size();
  }
  for (const Hold hold : holds) release(hold);
  return result;
}

template <class Call>
auto overBuffer(const char* name, bool writes, const void* buffer, size_t unit, size_t count, Call call) {
  const iovec whole{const_cast<void*>(buffer), unit * count};
  return overBuffers(name, writes, &whole, 1, unit, call);
}

template <class Call>
auto overList(const char* name, bool writes, const iovec* buffers, size_t count, Call call) {
  return buffers && count <= IOV_MAX ? overBuffers(name, writes, buffers, count, 1, call) : call();
}

template <class Call>
auto overMessage(const char* name, bool writes, const msghdr* message, Call call) {
  return message ? overList(name, writes, message->msg_iov, message->msg_iovlen, call) : call();
}

// For a call whose buffers are not worked out.
template <class Call>
auto overAllMemory(Call call) {
  const Hold hold = holdSurely(kAllMemory, kFills);
  const auto result = call();
  if (sharesPageWithWatch(kAllMemory)) queueGap(kAllMemory);
  release(hold);
  return result;
}

// For a call after which buffers are accessed at any time.
template <class Call>
auto withoutWatches(Call call) {
  stopWatching();
  return call();
}

template <class Call>
auto changingProtection(Range bytes, Call call) {
  if (sharesPageWithWatch(bytes)) stopWatching();
  const auto result = call();
  noteProtectionChange();
  return result;
}

}  // namespace

// The interposer has a name of its own in C++, since the headers declare some of these inline or not at all.
#define MEMLANE_INTERPOSE(Result, name, parameters, arguments, ...)                  \
  MEMLANE_EXPORT Result interposed_##name parameters __asm__(#name);                 \
  Result interposed_##name parameters {                                              \
    [[maybe_unused]] constexpr const char* kName = #name;                            \
    const auto call = [&] { return next_##name.get() arguments; };                   \
    return MEMLANE_LIKELY(!isDeep() || isAllOpenForGood()) ? call() : (__VA_ARGS__); \
  }
#define MEMLANE_CALL(Result, name, parameters, ...) \
  MEMLANE_NEXT(name, Result parameters)             \
  MEMLANE_INTERPOSE(Result, name, parameters, __VA_ARGS__)

// clang-format off
#define BYTES(name, direction, more, ...) \
  MEMLANE_CALL(ssize_t, name, (int file, void* buffer, size_t size, ##__VA_ARGS__), more, \
               overBuffer(kName, direction, buffer, 1, size, call))
BYTES(read, kFills, (file, buffer, size))
BYTES(write, kSends, (file, buffer, size))
BYTES(pread, kFills, (file, buffer, size, at), off_t at)
BYTES(pread64, kFills, (file, buffer, size, at), off_t at)
BYTES(pwrite, kSends, (file, buffer, size, at), off_t at)
BYTES(pwrite64, kSends, (file, buffer, size, at), off_t at)
BYTES(recv, kFills, (file, buffer, size, flags), int flags)
BYTES(send, kSends, (file, buffer, size, flags), int flags)
BYTES(recvfrom, kFills, (file, buffer, size, flags, peer, length), int flags, sockaddr* peer, socklen_t* length)
BYTES(sendto, kSends, (file, buffer, size, flags, peer, length), int flags, sockaddr* peer, socklen_t length)
BYTES(__read_chk, kFills, (file, buffer, size, room), size_t room)
BYTES(__pread_chk, kFills, (file, buffer, size, at, room), off_t at, size_t room)
BYTES(__pread64_chk, kFills, (file, buffer, size, at, room), off_t at, size_t room)
BYTES(__recv_chk, kFills, (file, buffer, size, room, flags), size_t room, int flags)
BYTES(__recvfrom_chk, kFills, (file, buffer, size, room, flags, peer, length),
      size_t room, int flags, sockaddr* peer, socklen_t* length)

#define LIST(name, direction, more, ...) \
  MEMLANE_CALL(ssize_t, name, (int file, const iovec* list, int count, ##__VA_ARGS__), more, \
               overList(kName, direction, list, count, call))
LIST(readv, kFills, (file, list, count))
LIST(writev, kSends, (file, list, count))
LIST(preadv, kFills, (file, list, count, at), off_t at)
LIST(preadv64, kFills, (file, list, count, at), off_t at)
LIST(pwritev, kSends, (file, list, count, at), off_t at)
LIST(pwritev64, kSends, (file, list, count, at), off_t at)
LIST(preadv2, kFills, (file, list, count, at, flags), off_t at, int flags)
LIST(preadv64v2, kFills, (file, list, count, at, flags), off_t at, int flags)
LIST(pwritev2, kSends, (file, list, count, at, flags), off_t at, int flags)
LIST(pwritev64v2, kSends, (file, list, count, at, flags), off_t at, int flags)

#define ITEMS(name, direction) \
  MEMLANE_CALL(size_t, name, (void* buffer, size_t unit, size_t count, FILE* file), (buffer, unit, count, file), \
               overBuffer(kName, direction, buffer, unit, count, call))
ITEMS(fread, kFills)
ITEMS(fread_unlocked, kFills)
ITEMS(fwrite, kSends)
ITEMS(fwrite_unlocked, kSends)

#define CHECKED_ITEMS(name) \
  MEMLANE_CALL(size_t, name, (void* buffer, size_t room, size_t unit, size_t count, FILE* file), \
               (buffer, room, unit, count, file), overBuffer(kName, kFills, buffer, unit, count, call))
CHECKED_ITEMS(__fread_chk)
CHECKED_ITEMS(__fread_unlocked_chk)

MEMLANE_CALL(ssize_t, recvmsg, (int file, msghdr* message, int flags), (file, message, flags),
             overMessage(kName, kFills, message, call))
MEMLANE_CALL(ssize_t, sendmsg, (int file, const msghdr* message, int flags), (file, message, flags),
             overMessage(kName, kSends, message, call))
MEMLANE_CALL(ssize_t, getrandom, (void* buffer, size_t size, unsigned flags), (buffer, size, flags),
             overBuffer(kName, kFills, buffer, 1, size, call))

MEMLANE_CALL(int, recvmmsg, (int file, void* messages, unsigned count, int flags, void* timeout),
             (file, messages, count, flags, timeout), overAllMemory(call))
MEMLANE_CALL(int, sendmmsg, (int file, void* messages, unsigned count, int flags),
             (file, messages, count, flags), overAllMemory(call))
MEMLANE_CALL(ssize_t, vmsplice, (int file, void* list, size_t count, unsigned flags),
             (file, list, count, flags), overAllMemory(call))

#define OTHER_PROCESS(name) \
  MEMLANE_CALL(ssize_t, name, (pid_t process, void* own, size_t owned, void* other, size_t others, size_t flags), \
               (process, own, owned, other, others, flags), overAllMemory(call))
OTHER_PROCESS(process_vm_readv)
OTHER_PROCESS(process_vm_writev)

#define LATER(name) MEMLANE_CALL(int, name, (void* request), (request), withoutWatches(call))
LATER(aio_read)
LATER(aio_read64)
LATER(aio_write)
LATER(aio_write64)

#define LATER_LIST(name) \
  MEMLANE_CALL(int, name, (int mode, void* requests, int count, void* notice), (mode, requests, count, notice), \
               withoutWatches(call))
LATER_LIST(lio_listio)
LATER_LIST(lio_listio64)

MEMLANE_INTERPOSE(int, mprotect, (void* start, size_t size, int protection), (start, size, protection),
                  changingProtection(Range::of(start, size), call))
// clang-format on

MEMLANE_NEXT(syscall, long(long, ...))

MEMLANE_EXPORT long interposedSyscall(long number, ...) __asm__("syscall");
long interposedSyscall(long number, ...) {
  constexpr long kIoUringSetup = 425;
  va_list list;
  va_start(list, number);
  long words[6];
  for (long& word : words) word = va_arg(list, long);
  va_end(list);
  const auto call = [&] {
    return next_syscall.get()(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  };
  const auto overOwnBuffer = [&](bool writes) {
    return overBuffer("syscall", writes, reinterpret_cast<void*>(words[1]), 1, words[2], call);
  };
  if (MEMLANE_LIKELY(!isDeep() || isAllOpenForGood())) return call();
  switch (number) {
    case SYS_read:
    case SYS_pread64:
    case SYS_recvfrom:
      return overOwnBuffer(kFills);
    case SYS_write:
    case SYS_pwrite64:
    case SYS_sendto:
      return overOwnBuffer(kSends);
    case SYS_readv:
    case SYS_writev:
    case SYS_preadv:
    case SYS_pwritev:
    case SYS_recvmsg:
    case SYS_sendmsg:
    case SYS_io_submit:
      return overAllMemory(call);
    case kIoUringSetup:
      return withoutWatches(call);
    default:
      return call();
  }
}

}  // namespace memlane::host
