#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <random>
#include <thread>

#include "scenario.h"

template <class Result = void, class... Arguments>
static Result api(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name))(arguments...);
}

static void takeBlock(uint32_t pool, CUdeviceptr address) {
  api("memlane_claim_driver_memory", address, size_t{16}, pool, 0);
  api("memlane_alloc_block", address, size_t{16}, size_t{16}, 0, pool, 0);
}

static void inChild(void (*body)()) {
  if (fork() == 0) body();
  wait(nullptr);
}

static void sleepMs(int count) { std::this_thread::sleep_for(std::chrono::milliseconds(count)); }

SCENARIO(beforeCudaOnly) {}

SCENARIO(onlyAsks) {}

SCENARIO(onlyAsksAndIsKilled) { raise(SIGKILL); }

SCENARIO(killed) {
  allocate(A);
  launch(fill, nullptr, A);
  raise(SIGKILL);
}

SCENARIO(killedLate) {
  allocate(A);
  for (int i = 0; i < 100'000; i++) launch(fill, nullptr, A);
  raise(SIGKILL);
}

SCENARIO(forks) {
  allocate(A);
  inChild([] { allocate(B), exit(0); });
  inChild([] { _exit(0); });
  allocate(C);
}

SCENARIO(beforeCudaForks) {
  inChild([] { mock::initialise(), allocate(B), _exit(0); });
  mock::initialise();
  allocate(A);
}

SCENARIO(execs) {
  allocate(B);
  execl("/proc/self/exe", "program", "oneAllocation", nullptr);
}

SCENARIO(oneAllocation) { allocate(A); }

SCENARIO(closesDescriptors) {
  for (int descriptor = 3; descriptor < 256; descriptor++) close(descriptor);
  for (int i = 0; i < 100'000; i++) launch(fill, nullptr, A);
}

// A steady loop with the mix of records that training gives. Prints the resident KiB at two points.
SCENARIO(steps) {
  int count = atoi(getenv("STEPS"));
  CUstream stream = newStream();
  mock::Kernel add{"_Z3addPfPKfS1_", {8, 8, 8}};
  uint32_t pool = getenv("MEMLANE_AGENT") ? api<uint32_t>("memlane_declare_pool", 7, "pool") : 0;
  allocate(A, 1 << 20);
  for (int step = 1; step <= count; step++) {
    CUdeviceptr block = A + 64 + step % 1000 * 16;
    if (pool) takeBlock(pool, block);
    launch(add, stream, block, block, block);
    if (pool) api("memlane_free_block", block, 0);
    if (step % 100 == 0) {
      CALL(cuEventRecord, event(step), stream);
      CALL(cuEventSynchronize, event(step));
      CALL(cuEventDestroy_v2, event(step));
    }
    if (step != count / 2 && step != count) continue;
    long pages, resident;
    std::ifstream("/proc/self/statm") >> pages >> resident;
    printf("%ld\n", resident * getpagesize() / 1024);
  }
}

SCENARIO(manyThreads) {
  allocate(A);
  std::vector<std::thread> threads(4);
  for (auto& thread : threads) {
    thread = std::thread([] {
      CUstream stream = newStream();
      for (int i = 0; i < 5000; i++) {
        launch(fill, stream, A);
        CALL(cuStreamSynchronize, stream);
      }
    });
  }
  for (auto& thread : threads) thread.join();
}

SCENARIO(pauses) {
  CUstream first = newStream(), second = newStream();
  uint32_t pool = api<uint32_t>("memlane_declare_pool", 7, "pool");
  takeBlock(pool, allocate(A));
  launch(fill, first, A);
  api("memlane_stop");
  CALL(cuStreamSynchronize, first);
  api("memlane_free_block", A, 0);
  CALL(cuMemFree_v2, allocate(C));
  takeBlock(pool, A);
  takeBlock(pool, allocate(B));
  takeBlock(pool, B + 16);
  api("memlane_free_block", B + 16, 0);
  launch(fill, first, B);
  api("memlane_start");
  launch(fill, second, A);
}

SCENARIO(beforeCudaStops) {
  api("memlane_stop");
  mock::initialise();
  sleepMs(20);
  launch(fill, nullptr, allocate(A));
}

SCENARIO(stopsAtOnce) {
  api("memlane_stop");
  sleepMs(700);
  launch(fill, nullptr, allocate(A));
}

// Each turn takes a random block, or gives it back, and prints which.
SCENARIO(churn) {
  constexpr uint64_t kBlocks = 3000;
  uint32_t pool = api<uint32_t>("memlane_declare_pool", 7, "pool");
  allocate(PINNED, kBlocks * 16);
  std::vector<bool> live(kBlocks);
  std::mt19937 random(1);
  for (int turn = 0; turn < 30000; turn++) {
    uint64_t index = random() % kBlocks;
    live[index].flip();
    live[index] ? takeBlock(pool, PINNED + 16 * index) : api("memlane_free_block", PINNED + 16 * index, 0);
    printf("%s %lu\n", live[index] ? "alloc" : "free", 16 * index);
  }
}

SCENARIO(numbersOfEveryLength) {
  allocate(A);
  for (int bit = 0; bit < 64; bit++) {
    for (uint64_t size : {(1ul << bit) - 1, 1ul << bit}) api("memlane_out_of_memory", 0, size, 0u, 0u);
  }
}

SCENARIO(slowly) {
  allocate(A);
  for (int i = 0; i < 2; i++) {
    sleepMs(1100 * i);
    allocate(B + i * SIZE);
  }
  sleepMs(1100);
  launch(fill, nullptr, A);
}

SCENARIO(waitsForInput) {
  allocate(A);
  puts("ready");
  fflush(stdout);
  getchar();
  allocate(B);
}

SCENARIO(race) {
  allocate(A);
  CALL(cuMemsetD8Async, A, 0, 16, newStream());
  CALL(cuMemsetD8Async, A, 1, 16, newStream());
  exit(7);
}

SCENARIO(plugins) {
  for (CUdeviceptr address : {A, B, C}) allocate(address);
  void* plugin = dlopen(getenv("PLUGIN"), RTLD_NOW | RTLD_LOCAL);
  exit(reinterpret_cast<int (*)()>(dlsym(plugin, getenv("ENTRY")))());
}

SCENARIO(untilInterrupted) {
  for (int i = 0; i < 1200; i++, sleepMs(50)) {
    launch(fill, nullptr, allocate(A + i * SIZE));
    if (i == 0) puts("ready"), fflush(stdout);
  }
}
