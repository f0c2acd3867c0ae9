#include "backends/cuda/subscriber/subscriber.h"

#include <cerrno>

#include "backends/cuda/memory/allocations.h"
#include "backends/cuda/work/kernel_table.h"
#include "core/log/log.h"
#include "core/session.h"

namespace memlane {
namespace {

// The agent's own driver calls come back here too.
thread_local bool handling = false;

template <class Handle>
[[gnu::always_inline]] inline void guarded(Handle handle) {
  if (handling || !isAttached()) return;
  handling = true;
  int programErrno = errno;
  try {
    handle();
  } catch (const std::exception& error) {
    warn(std::string("recording stopped: ") + error.what());
    closeLog(Ending::Fault);
  }
  errno = programErrno;
  handling = false;
}

}  // namespace

[[gnu::hot]] void deliverCall(const Hook& hook, const Delivery& delivery) {
  bool entering = delivery.phase == Phase::Before;
  if (hook.when != Hook::Around && entering != (hook.when == Hook::Before)) return;
  guarded([&] {
    CUresult result = entering ? CUDA_SUCCESS : *delivery.result;
    if (hook.when == Hook::OnSuccess && result != CUDA_SUCCESS) return;
    checkDeadline();
    const char* kernelName = hook.takesKernelName ? delivery.kernelName : nullptr;
    hook.handle({hook.name, delivery.context, result, entering, hook.perThread, kernelName}, delivery.parameters);
  });
}

void deliverContextEnd(CUcontext context) {
  guarded([&] { onContextDestroyed(context); });
}

void deliverModuleUnload() { guarded(forgetKernelHandles); }

}  // namespace memlane
