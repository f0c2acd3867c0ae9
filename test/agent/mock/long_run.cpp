// A job for the flight recorder. It takes a step for each line of its input, and answers when that is done.
#include <csignal>
#include <iostream>

#include "scenario.h"

SCENARIO(longRun) {
  constexpr CUdeviceptr kWeights = 0x7f0010000000, kScratch = 0x7f0020000000;
  CUstream first = newStream(), second = newStream();
  allocate(kWeights, 1 << 20);
  size_t request = 1000;
  for (std::string step; std::getline(std::cin, step) && step != "exit"; std::cout << std::endl) {
    if (step == "kill") raise(SIGKILL);
    if (step == "spike") CALL(cuMemFree_v2, allocate(kScratch, 64 << 20));
    if (step == "fail") {
      CUdeviceptr none = 0;
      CALL_DOING([] { return CUDA_ERROR_OUT_OF_MEMORY; }, cuMemAlloc_v2, &none, ++request);
    }
    if (step == "race") {
      CALL(cuMemsetD8Async, kWeights, 1, 16, first);
      CALL(cuMemsetD8Async, kWeights, 2, 16, second);
      CALL(cuStreamSynchronize, first);
      CALL(cuStreamSynchronize, second);
    }
    // Several chunks, in which each access is ordered by a record that lies well before it.
    for (int turn = 0; step == "work" && turn < 45000; turn++, std::swap(first, second)) {
      CALL(cuMemsetD8Async, kWeights, static_cast<unsigned char>(turn), 16, first);
      CALL(cuEventRecord, event(1), first);
      CALL(cuStreamWaitEvent, second, event(1), 0);
      if (turn % 1000 == 999) CALL(cuMemFree_v2, allocate(kScratch));
    }
  }
}
