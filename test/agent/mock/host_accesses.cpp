// The host accesses real memory that the mock's copies have in flight. Each scenario checks what it would bare.
#include <fcntl.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <thread>

#include "scenario.h"

#define REQUIRE(condition) ((condition) ? void() : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), _exit(1)))

namespace {

constexpr size_t PAGES = 16 * SIZE;
char* const pinned = static_cast<char*>(pointer(PINNED));
volatile char* const bytes = pinned;

void pin(size_t offset, size_t size) {
  void* block = pinned + offset;
  CALL(cuMemHostAlloc, &block, size, 0);
}

CUstream start() {
  allocate(A, PAGES);
  pin(0, PAGES);
  return newStream();
}

void upload(CUstream stream, size_t offset = 0, size_t size = PAGES) {
  CALL(cuMemcpyHtoDAsync_v2, A, pinned + offset, size, stream);
}

void download(CUstream stream, size_t offset = 0, size_t size = PAGES) {
  CALL(cuMemcpyDtoHAsync_v2, pinned + offset, A, size, stream);
}

void wait(CUstream stream) { CALL(cuStreamSynchronize, stream); }

// By a call that the agent cannot interpose.
bool isOpen(size_t offset) {
  long result = SYS_getcwd;
#ifdef __x86_64__
  asm volatile("syscall" : "+a"(result) : "D"(pinned + offset), "S"(SIZE) : "rcx", "r11", "memory");
#endif
  return result != -EFAULT;
}

char* forbiddenPage() { return static_cast<char*>(mmap(nullptr, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)); }

volatile int ownFaults = 0;

void repair(int, siginfo_t* info, void*) {
  ownFaults = ownFaults + 1 + bytes[1];
  mprotect(info->si_addr, SIZE, PROT_READ | PROT_WRITE);
}

struct sigaction handleWith(int number, void (*handler)(int, siginfo_t*, void*), int flags = 0) {
  struct sigaction action{}, old;
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | flags;
  sigfillset(&action.sa_mask);
  sigaction(number, &action, &old);
  return old;
}

void faultThenRace(CUstream stream) {
  download(stream);
  *static_cast<volatile char*>(forbiddenPage()) = 1;
  REQUIRE(ownFaults == 1);
  bytes[40] = 1;
  REQUIRE(ownFaults == 1 && handleWith(SIGSEGV, repair).sa_sigaction == repair);
}

int overflow(int depth) {
  volatile char frame[1024] = {};
  return depth < 0 ? 0 : overflow(depth + 1) + frame[0];
}

}  // namespace

SCENARIO(hostRaces) {
  CUstream stream = start();
  download(stream);
  REQUIRE(bytes[100] == 0);  // reads early
  wait(stream);
  upload(stream);
  REQUIRE(bytes[200] == 0);
  memset(pinned + SIZE, 7, 1);  // refills early
  REQUIRE(bytes[SIZE] == 7);
}

SCENARIO(hostWaits) {
  CUstream stream = start(), other = newStream();
  const std::function<void()> waits[] = {
      [&] { wait(stream); },
      [&] { CALL(cuStreamQuery, stream); },
      [&] { mock::report(CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, nullptr, {}); },
      [&] {
        CALL(cuEventRecord, event(1), stream);
        CALL(cuStreamWaitEvent, other, event(1), 0);
        CALL(cuEventRecord, event(2), other);
        CALL(cuEventSynchronize, event(2));
      },
      [&] {
        cuLaunchHostFunc(stream, [](void*) { bytes[0] = 1; }, nullptr);
        std::thread(mock::state().hostFunctions[0]).join();
        std::thread(mock::state().hostFunctions[1]).join();
      },
      [&] { CALL(cuMemFreeHost, pinned); },
  };
  for (const auto& waitSomehow : waits) {
    download(stream);
    waitSomehow();
    REQUIRE(isOpen(0));
    bytes[0] = 1;
  }
}

SCENARIO(hostWaitsTooLittle) {
  CUstream stream = start(), other = newStream();
  CALL(cuEventRecord, event(1), stream);
  download(stream);
  CALL(cuEventSynchronize, event(1));
  wait(other);
  bytes[8] = 1;
}

SCENARIO(hostUsesNeighbour) {
  allocate(A, PAGES);
  pin(0, 512);
  pin(512, 512);
  CUstream stream = newStream();
  download(stream, 512, 512);
  for (int i = 448; i < 512; i++) bytes[i] = bytes[i] + 1;
  REQUIRE(bytes[511] == 1 && bytes[600] == 0);
}

SCENARIO(hostPollsNeighbour) {
  CUstream stream = start();
  download(stream, 512, 512);
  for (int i = 0; i < 10'000'000; i++) REQUIRE(bytes[0] == 0);
  launch(fill, stream, A);
  REQUIRE(bytes[600] == 0);
}

SCENARIO(driverReadsSource) {
  CUstream stream = start();
  download(stream, 0, 64);
  const auto readSource = [] { return bytes[0] ? CUDA_ERROR_UNKNOWN : CUDA_SUCCESS; };
  CALL_DOING(readSource, cuMemcpyHtoDAsync_v2, A, pinned, 64, stream);
  std::thread(mock::readAsDriver, pinned + 1, 8).join();
  launch(fill, stream, A);
  REQUIRE(bytes[32] == 0);
}

SCENARIO(graphUploads) {
  CUstream stream = start();
  mock::Graph graph;
  mocked(stream).capture = &graph;
  CALL(cuStreamBeginCapture_v2, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  captureNode(stream, CU_GRAPH_NODE_TYPE_MEMCPY);
  upload(stream);
  bytes[1] = 1;
  mocked(stream).capture = nullptr;
  auto handle = reinterpret_cast<CUgraph>(&graph);
  CALL(cuStreamEndCapture, stream, &handle);
  auto exec = reinterpret_cast<CUgraphExec>(1);
  CALL(cuGraphInstantiateWithFlags, &exec, handle, 0);
  CALL(cuGraphLaunch, exec, stream);
  bytes[2] = 1;
}

SCENARIO(registeredMemory) {
  allocate(A, PAGES);
  CUstream stream = newStream();
  CALL(cuMemHostRegister_v2, pinned + 16, 2 * SIZE, 0);
  download(stream, 16, 2 * SIZE);
  REQUIRE(isOpen(0) && isOpen(2 * SIZE) && bytes[SIZE + 4] == 0);
  mprotect(pinned + 4 * SIZE, SIZE, PROT_READ);
  CALL(cuMemHostRegister_v2, pinned + 4 * SIZE, SIZE, 0);
  upload(stream, 4 * SIZE, SIZE);
  wait(stream);
  REQUIRE(!isOpen(4 * SIZE));
}

// Each call is made on a buffer in flight, and then beside one.
SCENARIO(systemCalls) {
  CUstream stream = start();
  char path[] = "/var/tmp/memlane-XXXXXX";
  const int file = mkstemp(path), zero = open("/dev/zero", O_RDONLY), direct = open(path, O_RDWR | O_DIRECT);
  unlink(path);
  int pair[2];
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
  FILE *in = fdopen(zero, "r"), *out = fdopen(file, "w");
  constexpr ssize_t size = SIZE + 512;
  iovec list[] = {{pinned, 512}, {pinned + 512, SIZE}};
  msghdr message{nullptr, 0, list, 2, nullptr, 0, 0};
  const std::function<ssize_t()> calls[] = {
      [&] { return read(zero, pinned, size); },
      [&] { return write(file, pinned, size); },
      [&] { return pread(file, pinned, size, 0); },
      [&] { return pwrite(file, pinned, size, 0); },
      [&] { return readv(zero, list, 2); },
      [&] { return writev(file, list, 2); },
      [&] { return preadv(file, list, 2, 0); },
      [&] { return send(pair[0], pinned, size, 0); },
      [&] { return recv(pair[1], pinned, size, MSG_WAITALL); },
      [&] { return sendmsg(pair[0], &message, 0); },
      [&] { return recvmsg(pair[1], &message, MSG_WAITALL); },
      [&] { return fread(pinned, 1, size, in); },
      [&] { return fwrite(pinned, 1, size, out); },
      [&] { return syscall(SYS_read, zero, pinned, size); },
      [&] { return pread(direct < 0 ? file : direct, pinned, 2 * SIZE, 0) - SIZE + 512; },
  };
  for (const auto& call : calls) {
    for (const size_t offset : {size_t{0}, size_t{size}}) {
      download(stream, &call == std::end(calls) - 1 && offset ? 2 * SIZE : offset, 512);
      REQUIRE(call() == size);
      wait(stream);
    }
  }
  upload(stream);
  REQUIRE(write(file, pinned, size) == size);
  REQUIRE(read(zero, forbiddenPage(), 1) == -1 && errno == EFAULT);
}

SCENARIO(blockedSystemCall) {
  CUstream stream = start();
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  std::thread reader([&] { REQUIRE(read(ends[0], pinned, 4) == 4); });
  usleep(20'000);
  download(stream, 512, 512);
  REQUIRE(write(ends[1], "data", 4) == 4);
  reader.join();
  REQUIRE(bytes[0] == 'd' && bytes[600] == 0);
}

SCENARIO(handlerBefore) {
  handleWith(SIGSEGV, repair);
  faultThenRace(start());
}

SCENARIO(handlerAfter) {
  CUstream stream = start();
  REQUIRE(handleWith(SIGSEGV, repair).sa_handler == SIG_DFL);
  faultThenRace(stream);
}

SCENARIO(handlerJumps) {
  CUstream stream = start();
  static sigjmp_buf back;
  static volatile int traps = 0;
  signal(SIGSEGV, [](int) { siglongjmp(back, 1); });
  signal(SIGTRAP, [](int) { traps = traps + 1; });
  if (!sigsetjmp(back, 1)) *static_cast<volatile char*>(forbiddenPage()) = 1;
  download(stream, 32, 32);
  raise(SIGTRAP);
  bytes[0] = 1;
  bytes[40] = 1;
  REQUIRE(traps == 1);
}

SCENARIO(blockedSignals) {
  sigset_t all, now;
  sigfillset(&all);
  sigdelset(&all, SIGUSR1);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  CUstream stream = start();
  download(stream, 32, 32);
  handleWith(SIGUSR1, [](int, siginfo_t*, void*) { bytes[1] = 1; });
  raise(SIGUSR1);
  std::thread([] { bytes[0] = bytes[40]; }).join();
  pthread_sigmask(SIG_BLOCK, nullptr, &now);
  REQUIRE(bytes[1] == 1 && sigismember(&now, SIGSEGV) && !sigismember(&now, SIGUSR1));
  raise(SIGSEGV);
  sigpending(&now);
  REQUIRE(sigismember(&now, SIGSEGV));
}

SCENARIO(crashesInFlight) {
  download(start());
  *static_cast<volatile char*>(forbiddenPage()) = 1;
}

SCENARIO(crashesInHandler) {
  download(start());
  signal(SIGSEGV, [](int) { *static_cast<volatile char*>(forbiddenPage()) = write(1, "once", 4); });
  raise(SIGSEGV);
}

SCENARIO(overflowsStack) {
  download(start());
  static char alternate[1 << 16];
  const stack_t stack{alternate, 0, sizeof alternate};
  sigaltstack(&stack, nullptr);
  handleWith(SIGSEGV, [](int, siginfo_t*, void*) { _exit(42); }, SA_ONSTACK);
  overflow(0);
}

SCENARIO(forksInFlight) {
  download(start());
  if (fork() == 0) _exit(isOpen(0) && handleWith(SIGSEGV, repair).sa_handler == SIG_DFL ? 0 : 1);
  int status;
  REQUIRE(::wait(&status) > 0 && status == 0 && system("true") == 0);
  bytes[40] = 1;
}

// Each thread has a slot in one page, and does everything right.
SCENARIO(threadsSharePage) {
  start();
  const int zero = open("/dev/zero", O_RDONLY);
  std::vector<std::thread> threads;
  for (size_t slot = 0; slot < SIZE; slot += SIZE / 4) {
    threads.emplace_back([=] {
      CUstream stream = newStream();
      for (int round = 0; round < 1000; round++) {
        download(stream, slot, 64);
        wait(stream);
        REQUIRE(read(zero, pinned + slot, 64) == 64);
        bytes[slot] = bytes[slot] + 1;
        REQUIRE(bytes[slot] == 1);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  REQUIRE(isOpen(0));
}

SCENARIO(outlivesRecording) {
  CUstream stream = start();
  download(stream);
  usleep(300'000);
  launch(fill, stream, A);
  REQUIRE(isOpen(0));
}
