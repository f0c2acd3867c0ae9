#include "backends/cuda/confirm/delay.h"

#include <mutex>
#include <unordered_map>

#include "backends/cuda/driver.h"
#include "backends/cuda/embed.h"
#include "core/log/log.h"
#include "core/shared_state.h"

MEMLANE_EMBED(delay);
extern "C" const char memlane_delay_image[];

namespace memlane::confirm {
namespace {

// Never freed: a kernel may outlast whoever waited for it.
struct alignas(1 << 16) Mailboxes {
  Mailbox slots[1024];
};

struct Kernels {
  CUfunction holder;
  CUfunction measurer;
  Mailboxes* mailboxes;
  CUdeviceptr onDevice;
  size_t used = 0;
};

struct Contexts : std::unordered_map<CUcontext, std::optional<Kernels>> {
  std::mutex mutex;
};

std::optional<Kernels> load() {
  const Driver& cuda = driver();
  Kernels kernels;
  kernels.mailboxes = new Mailboxes();
  CUmodule module;
  const bool loaded = cuda.cuModuleLoadData(&module, memlane_delay_image) &&
                      cuda.cuModuleGetFunction(&kernels.holder, module, "memlane_hold") &&
                      cuda.cuModuleGetFunction(&kernels.measurer, module, "memlane_measure") &&
                      cuda.cuMemHostRegister(kernels.mailboxes, sizeof(Mailboxes), CU_MEMHOSTREGISTER_DEVICEMAP) &&
                      cuda.cuMemHostGetDevicePointer(&kernels.onDevice, kernels.mailboxes, 0);
  if (loaded) return kernels;
  warn("nothing can be confirmed: this GPU cannot load the agent's code");
  return std::nullopt;
}

bool launch(CUfunction kernel, CUstream stream, void** arguments) {
  return driver().cuLaunchKernel(kernel, 1, 1, 1, kDelayThreads, 1, 1, 0, stream, arguments, nullptr);
}

template <class Condition>
bool waitUntil(std::chrono::nanoseconds limit, Condition isMet) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!isMet()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  }
  return true;
}

}  // namespace

void prepareDelays(CUcontext context) {
  Contexts& contexts = processState<Contexts>();
  std::lock_guard guard(contexts.mutex);
  if (auto [entry, isNew] = contexts.try_emplace(context); isNew) entry->second = load();
}

void loadKernel(CUfunction function) {
  if (driver().cuFuncLoad(function)) return;
  if (driver().cuKernelGetFunction(&function, reinterpret_cast<CUkernel>(function))) driver().cuFuncLoad(function);
}

void forgetDelays(CUcontext context) {
  Contexts& contexts = processState<Contexts>();
  std::lock_guard guard(contexts.mutex);
  contexts.erase(context);
}

std::optional<Delay> Delay::begin(CUcontext context, CUstream stream, std::chrono::nanoseconds limit) {
  Delay delay;
  CUfunction holder;
  {
    Contexts& contexts = processState<Contexts>();
    std::lock_guard guard(contexts.mutex);
    std::optional<Kernels>& kernels = contexts[context];
    if (!kernels || kernels->used == std::size(kernels->mailboxes->slots)) return std::nullopt;
    delay.onDevice_ = kernels->onDevice + kernels->used * sizeof(Mailbox);
    delay.mailbox_ = &kernels->mailboxes->slots[kernels->used++];
    delay.measurer_ = kernels->measurer;
    holder = kernels->holder;
  }
  delay.stream_ = stream;
  delay.limit_ = limit;
  uint64_t limitNs = limit.count();
  void* arguments[] = {&delay.onDevice_, &limitNs};
  return launch(holder, stream, arguments) ? std::optional(delay) : std::nullopt;
}

bool Delay::end() const {
  CUdeviceptr mailbox = onDevice_;
  void* arguments[] = {&mailbox};
  return launch(measurer_, stream_, arguments);
}

void Delay::measure(uint64_t address, uint64_t size) const {
  mailbox_->address = address;
  mailbox_->size = size;
  ask(Request::Measure);
}

void Delay::ask(Request request) const { __atomic_store(&mailbox_->request, &request, __ATOMIC_SEQ_CST); }

bool Delay::hasReached(Stage stage) const {
  Stage current;
  __atomic_load(&mailbox_->stage, &current, __ATOMIC_ACQUIRE);
  return current >= stage;
}

bool Delay::waitFor(Stage stage) const {
  return waitUntil(limit_, [&] { return hasReached(stage); });
}

bool Delay::isOvertakenBy(CUstream other) const {
  CUevent event;
  if (!driver().cuEventCreate(&event, CU_EVENT_DISABLE_TIMING)) return false;
  const bool overtaken =
      driver().cuEventRecord(event, other) &&
      waitUntil(limit_, [&] { return hasReached(Stage::Released) || driver().cuEventQuery(event); }) &&
      !hasReached(Stage::Released);
  driver().cuEventDestroy(event);
  return overtaken;
}

}  // namespace memlane::confirm
