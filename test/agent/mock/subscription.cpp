#include "scenario.h"

SCENARIO(unknownCalls) {
  allocate(A);
  int count = 0;
  CALL(cuDeviceGetCount, &count);
  mock::reportNewer("cuDeviceGetCount_v7", nullptr);
  CALL_DOING(fails, cuLaunchGridAsync, function(fill), 1, 1, nullptr);
  CALL(cuGraphicsMapResources, 0, nullptr, nullptr);
  mock::reportNewer("cuMemTeleportAsync_ptsz", nullptr);
  mock::reportNewer("cuMemFreeAsync_v7", nullptr);
}
