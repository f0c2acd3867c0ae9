#include "backends/cuda/work/work.h"

#include "backends/cuda/confirm/confirm.h"
#include "backends/cuda/footprints/watch.h"
#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/graphs/node_versions.h"
#include "backends/cuda/ordering/ordering.h"
#include "backends/cuda/work/collectives.h"
#include "core/host/in_flight.h"
#include "core/log/records.generated.h"
#include "core/session.h"

namespace memlane {

[[gnu::hot]] bool wantsWork() {
  if (isRecording() || anyCapture()) return true;
  noteSkippedWork();
  return false;
}

[[gnu::hot]] void submitWork(const Call& call, CUstream stream, WorkDraft work) {
  if (!wantsWork()) return;
  if (MEMLANE_RARELY(confirm::hasPlan) && confirm::takePreview(call, stream, work)) return;
  if (frameworks::isInsideCollective()) return frameworks::replaceWithCollectives(call, stream, work.kind);
  queueWork(call, stream, work);
}

[[gnu::hot]] void queueWork(const Call& call, CUstream handle, WorkDraft& work) {
  if (Capture capture = MEMLANE_RARELY(anyCapture()) ? captureOf(call, handle) : Capture{}; capture.active) {
    if (capture.lastNode) setNode(capture.lastNode, workNode(work));
    return;
  }
  if (!isRecording()) return noteSkippedWork();
  const auto [stream, context] = streamOf(call, handle);
  if (!stream) return;
  work.complete();
  Lock lock;
  beforeQueueing();
  const bool watched = work.kernel && footprints::isWatching();
  records::work(stream, work.hostWaits, work.peerContexts, watched, work);
  if (MEMLANE_RARELY(watched)) footprints::noteLogged();
  if (work.hostWaits != HostWaits::Nothing && !work.startsEarly) host::onComplete({Scope::Stream, stream});
  if (work.hostWaits != HostWaits::Completion) host::onQueued(stream, context.id, work.accesses);
}

}  // namespace memlane
