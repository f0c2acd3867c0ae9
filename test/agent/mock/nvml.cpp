// A card on which the agent's process holds 300 MiB, and another 200 MiB. With MOCK_HOST_PIDS, neither has its number.
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

struct Memory {
  unsigned version;
  uint64_t total, reserved, free, used;
};

struct Process {
  unsigned pid;
  uint64_t bytes;
  unsigned gpuInstance, computeInstance;
};

constexpr unsigned kNoGpusOrNoAttach = 3;
constexpr int kNotFound = 6;
static unsigned starts = 0, cards = 0;

extern "C" {
// As in the real library, only the first start looks for cards.
int nvmlInitWithFlags(unsigned flags) {
  if (starts++ == 0) cards = flags & kNoGpusOrNoAttach ? 0 : 1;
  return 0;
}
int nvmlInit_v2() { return nvmlInitWithFlags(0); }
int nvmlDeviceGetHandleByPciBusId_v2(const char*, void**) { return cards ? 0 : kNotFound; }

int nvmlDeviceGetMemoryInfo_v2(void*, Memory* memory) {
  memory->used = 500 << 20;
  return memory->version != 0x2000028;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void*, unsigned* count, Process* processes) {
  const auto own = static_cast<unsigned>(getpid());
  processes[0] = {own + 1, 200 << 20, 0, 0};
  processes[1] = {getenv("MOCK_HOST_PIDS") ? own + 2 : own, 300 << 20, 0, 0};
  *count = 2;
  return 0;
}
}
