// One loaded copy of NCCL.
#pragma once

#include <cstdint>

namespace memlane::nccl {

using Communicator = void*;

struct Library {
  using Query = int (*)(Communicator communicator, int* answer);

  uintptr_t loadBias;
  Query count, userRank, device;
};

// Lasts as long as the process.
const Library& addLibrary(const Library& library);
// Whether one of them started this thread, as it does to launch for a non-blocking communicator. Not under the Lock.
bool isOwnThread();

}  // namespace memlane::nccl
