#include "backends/cuda/card/nvml.h"

#include <unistd.h>

#include <algorithm>
#include <vector>

#include "backends/cuda/driver.h"
#include "core/shared_state.h"
#include "core/symbols.h"
#include "core/types.h"

namespace memlane {
namespace {

constexpr int kSuccess = 0;
constexpr unsigned kMostProcesses = 512;

// nvmlMemory_v2_t
struct Memory {
  unsigned version = sizeof(Memory) | 2 << 24;
  uint64_t total = 0, reserved = 0, free = 0, used = 0;
};

// nvmlProcessInfo_v2_t. Bytes that are not available read as kUnknownSize.
struct Process {
  unsigned pid;
  uint64_t bytes;
  unsigned gpuInstance, computeInstance;
};

struct Nvml {
  // The first start decides for the whole process. With a flag, the program's own NVML would find no GPU.
  int (*start)();
  int (*cardAt)(const char* busId, void** card);
  int (*memoryOf)(void* card, Memory* memory);
  int (*processesOn)(void* card, unsigned* count, Process* processes);
  bool started;

  Nvml() {
    void* library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    started = library && lookUp(start, library, "nvmlInit_v2") &&
              lookUp(cardAt, library, "nvmlDeviceGetHandleByPciBusId_v2") &&
              lookUp(memoryOf, library, "nvmlDeviceGetMemoryInfo_v2") &&
              lookUp(processesOn, library, "nvmlDeviceGetComputeRunningProcesses_v3") && start() == kSuccess;
  }
};

}  // namespace

std::optional<CardUse> readCardUse(int device) {
  const Nvml& nvml = processState<Nvml>();
  char busId[32] = {};
  void* card;
  Memory memory;
  if (!nvml.started || !driver().cuDeviceGetPCIBusId(busId, sizeof busId - 1, device) ||
      nvml.cardAt(busId, &card) != kSuccess || nvml.memoryOf(card, &memory) != kSuccess) {
    return {};
  }
  std::vector<Process> processes(kMostProcesses);
  unsigned count = kMostProcesses;
  processes.resize(nvml.processesOn(card, &count, processes.data()) == kSuccess ? count : 0);
  if (processes.empty()) return CardUse{memory.used, kUnknownSize, 0};
  // In a container the list may hold the host's numbers.
  const auto isThis = [&](const Process& one) {
    return processes.size() == 1 || one.pid == static_cast<unsigned>(getpid());
  };
  const auto own = std::find_if(processes.begin(), processes.end(), isThis);
  return CardUse{memory.used, own == processes.end() ? kUnknownSize : own->bytes, count - 1};
}

}  // namespace memlane
