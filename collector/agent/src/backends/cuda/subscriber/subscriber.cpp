#include "backends/cuda/subscriber/subscriber.h"

#include <cerrno>

#include "backends/cuda/confirm/confirm.h"
#include "backends/cuda/confirm/delay.h"
#include "backends/cuda/driver.h"
#include "backends/cuda/memory/allocations.h"
#include "backends/cuda/work/kernel_table.h"
#include "core/host/faults.h"
#include "core/host/in_flight.h"
#include "core/log/log.h"
#include "core/session.h"
#include "core/shared_state.h"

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

// NVIDIA's tools name the primary context where one of its green ones is current.
[[gnu::always_inline]] inline CUcontext contextFor(const Delivery& delivery) {
  CUcontext context = delivery.context;
  if (MEMLANE_RARELY(hasGreenContexts.load(std::memory_order_relaxed))) driver().cuCtxGetCurrent(&context);
  return context;
}

[[gnu::hot]] void runHook(const Hook& hook, const Delivery& delivery) {
  bool entering = delivery.phase == Phase::Before;
  if (hook.when != Hook::Around && entering != (hook.when == Hook::Before)) return;
  guarded([&] {
    CUresult result = entering ? CUDA_SUCCESS : *delivery.result;
    if (hook.when == Hook::OnSuccess && result != CUDA_SUCCESS) return;
    checkDeadline();
    const char* kernelName = hook.takesKernelName ? delivery.kernelName : nullptr;
    hook.handle({hook.name, contextFor(delivery), result, entering, hook.perThread, kernelName}, delivery.parameters);
  });
}

// The driver reads the source of a small copy itself, which is no access of the program's.
[[gnu::noinline]] void runHookBesideWatches(const Hook& hook, const Delivery& delivery) {
  if (handling) return;
  guarded(host::catchUp);
  host::setInsideDriver(true);
  runHook(hook, delivery);
  if (delivery.phase == Phase::Before) return;
  host::setInsideDriver(false);
  guarded(host::catchUp);
}

void previewHook(const Hook& hook, const Delivery& delivery) {
  if (!confirm::beginPreview(hook.name, contextFor(delivery))) return;
  const char* kernelName = hook.takesKernelName ? delivery.kernelName : nullptr;
  hook.handle({hook.name, contextFor(delivery), CUDA_SUCCESS, false, hook.perThread, kernelName}, delivery.parameters);
  confirm::endPreview();
}

[[gnu::cold, gnu::noinline]] void runHookBesidePlan(const Hook& hook, const Delivery& delivery) {
  if (delivery.phase == Phase::Before) guarded([&] { previewHook(hook, delivery); });
  runHook(hook, delivery);
  if (delivery.phase == Phase::After) guarded([&] { confirm::afterCall(*delivery.result); });
}

}  // namespace

[[gnu::hot]] void deliverCall(const Hook& hook, const Delivery& delivery) {
  if (MEMLANE_RARELY(host::handlesFaults())) return runHookBesideWatches(hook, delivery);
  if (MEMLANE_RARELY(confirm::hasPlan)) return runHookBesidePlan(hook, delivery);
  runHook(hook, delivery);
}

void deliverContextEnd(CUcontext context) {
  guarded(host::catchUp);
  if (confirm::hasPlan) guarded([&] { confirm::forgetDelays(context); });
  guarded([&] { onContextDestroyed(context); });
}

void deliverModuleUnload() { guarded(forgetKernelHandles); }

}  // namespace memlane
