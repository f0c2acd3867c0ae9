// Finds a launch's operands by scanning its parameters for addresses.
#pragma once

#include "cuda/work.h"

namespace memlane {

struct Launch {
  // A CUkernel is accepted here too, as it is by the driver.
  CUfunction function;
  uint32_t grid[3];
  void** parameters;
  void** extra;
};

// `name` may be null.
WorkDraft describeLaunch(const Launch& launch, const char* name);

void onLaunch(const Call& call, CUstream stream, const Launch& launch);
void onConfiguredLaunch(const Call& call, const CUlaunchConfig& config, CUfunction function, void** parameters,
                        void** extra);

}  // namespace memlane
