// A host function that has run shows the host that its stream got that far. The agent queues a function
// of its own just ahead, so the log says so before the program's function can signal another thread.
#include "backends/cuda/driver.h"
#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/ordering/events.h"
#include "backends/cuda/work/collectives.h"
#include "backends/cuda/work/work.h"
#include "core/host/in_flight.h"

namespace memlane {
namespace {

void CUDA_CB onReached(void* data) {
  if (!isAttached()) return;
  host::catchUp();
  auto event = static_cast<EventId>(reinterpret_cast<uintptr_t>(data));
  writeHostSync({Scope::Event, event}, "host function", kNoStack);
  writeEventDestroy(event);
}

}  // namespace

void onHostFunction(const Call& call, CUstream stream) {
  if (call.succeeded()) submitWork(call, stream, WorkDraft(WorkKind::HostFunction, call.name));
  // A collective's own host functions signal only its library.
  if (!call.entering || !isRecording() || frameworks::isInsideCollective() || captureOf(call, stream).active) return;
  EventId event = newEventId();
  writeEventRecord(event, scopeOf(streamOf(call, stream)), currentStack());
  if (!driver().cuLaunchHostFunc(call.explicitStream(stream), onReached, reinterpret_cast<void*>(uintptr_t{event}))) {
    writeEventDestroy(event);
  }
}

}  // namespace memlane
