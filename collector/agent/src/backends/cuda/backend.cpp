#include "core/backend.h"

#include "backends/cuda/card/card.h"
#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/memory/driver_memory.h"
#include "backends/cuda/ordering/ordering.h"
#include "core/stacks/modules.h"

namespace memlane {

bool backend::isCapturing() { return anyCapture(); }

bool backend::isDriverModule(std::string_view path) {
  return contains(path, "/libcupti") || contains(path, "/libsanitizer-public.") || contains(path, "/libcuda.");
}

void backend::onPoolFailure(int device) { readCard(device, CardOccasion::Failure); }

void backend::restateMemory() { restateDriverMemory(); }

void backend::assumeAllComplete() {
  for (ContextId context : liveContexts()) writeHostSync({Scope::Context, context}, "recording paused", kNoStack);
}

}  // namespace memlane
