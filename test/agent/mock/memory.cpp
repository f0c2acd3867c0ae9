#include <thread>

#include "scenario.h"

SCENARIO(failures) {
  CUdeviceptr none = 0;
  CALL_DOING([] { return CUDA_ERROR_OUT_OF_MEMORY; }, cuMemAlloc_v2, &none, SIZE_MAX);
  CALL_DOING(fails, cuMemAlloc_v2, nullptr, SIZE);
  allocate(0xfffffffffffff000, 16);
  CALL_DOING(fails, cuMemFreeHost, pointer(0xfffffffffffff000));
  CALL(cuMemFree_v2, 0);
}

SCENARIO(reuseDuringRelease) {
  allocate(A);
  auto meanwhile = [] {
    std::thread([] { allocate(B), allocate(A + 16, 16); }).join();
    return CUDA_SUCCESS;
  };
  CALL_DOING(meanwhile, cuMemFree_v2, A);
}

SCENARIO(ipcOpenedTwice) {
  CUdeviceptr address = A;
  for (int i = 0; i < 2; i++) CALL(cuIpcOpenMemHandle_v2, &address, {}, 0);
  CALL(cuIpcCloseMemHandle, A);
  launch(fill, nullptr, A);
  CALL(cuIpcCloseMemHandle, A);
}

SCENARIO(contextReset) {
  CUdeviceptr pooled = B;
  allocate(A);
  CALL(cuMemAllocAsync, &pooled, SIZE, nullptr);
  mock::destroyContext();
  launch(fill, nullptr, B);
}
