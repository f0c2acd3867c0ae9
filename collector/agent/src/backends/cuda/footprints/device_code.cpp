#include "backends/cuda/footprints/device_code.h"

#include "backends/cuda/embed.h"

MEMLANE_EMBED(patch);
MEMLANE_EMBED(harvest);
