// Finds a launch's accesses by scanning its parameters for addresses.
#pragma once

#include "backends/cuda/work/kernel_table.h"
#include "backends/cuda/work/work.h"

namespace memlane {

struct Launch {
  // A CUkernel is accepted here too, as it is by the driver.
  CUfunction function;
  uint32_t grid[3];
  void** parameters;
  void** extra;
  bool startsEarly = false;
};

WorkDraft describeLaunch(const Launch& launch, const KnownKernel& kernel);

// On entry, so that the kernel's description is fetched while the driver works. One of the others follows on exit.
void beforeLaunch(const Call& call, CUstream stream, CUfunction function);
void onLaunch(const Call& call, CUstream stream, const Launch& launch);
void onConfiguredLaunch(const Call& call, const CUlaunchConfig* config, CUfunction function, void** parameters,
                        void** extra);

}  // namespace memlane
