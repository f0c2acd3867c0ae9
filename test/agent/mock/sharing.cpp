#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

// The child opens what its parent has exported, and the two then take turns.
SCENARIO(beforeCudaShares) {
  int toChild[2], toParent[2];
  if (pipe(toChild) || pipe(toParent)) exit(1);
  const bool isChild = fork() == 0;
  CUipcMemHandle handle{{1, 2, 3}}, other{{1, 2, 4}};
  auto send = [&] { return write(isChild ? toParent[1] : toChild[1], &handle, sizeof handle); };
  auto receive = [&] { return read(isChild ? toChild[0] : toParent[0], &handle, sizeof handle); };
  mock::initialise();
  CUdeviceptr address = isChild ? B : allocate(A);
  if (isChild) {
    receive();
    CALL(cuIpcOpenMemHandle_v2, &address, handle, 0);
  } else {
    launch(fill, nullptr, A);
    CALL(cuIpcGetMemHandle, &other, allocate(C));
    CALL(cuIpcGetMemHandle, &handle, A + 64);
  }
  for (int turn = 0; turn < 2; turn++) {
    launch(fill, nullptr, address);
    CALL(cuEventRecord, event(1), nullptr);
    CALL(cuStreamWaitEvent, nullptr, event(1), 0);
    CALL(cuStreamSynchronize, nullptr);
    send();
    if (!isChild || turn == 0) receive();
  }
  wait(nullptr);
}

SCENARIO(sharedMappings) {
  CUmemGenericAllocationHandle own = 1, foreign = 2;
  CUmemFabricHandle fabric{{7}};
  int descriptor = 5;
  CALL(cuMemCreate, &own, 2 * SIZE, nullptr, 0);
  CALL(cuMemMap, A, SIZE, 0, own, 0);
  CALL(cuMemMap, C, SIZE, 0, own, 0);
  CALL(cuMemUnmap, C, SIZE);
  CALL(cuMemExportToShareableHandle, &fabric, own, CU_MEM_HANDLE_TYPE_FABRIC, 0);
  CALL(cuMemMap, B, SIZE, SIZE, own, 0);
  CALL(cuMemImportFromShareableHandle, &foreign, &fabric, CU_MEM_HANDLE_TYPE_FABRIC);
  CALL(cuMemMap, C, SIZE, 0, foreign, 0);
  CALL(cuMemUnmap, A, 3 * SIZE);

  // Both handles now mean something else.
  CALL(cuMemCreate, &own, SIZE, nullptr, 0);
  CALL(cuMemMap, A, SIZE, 0, own, 0);
  CALL(cuMemImportFromShareableHandle, &foreign, pointer(descriptor), CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
  CALL(cuMemMap, B, SIZE, 0, foreign, 0);
}

SCENARIO(sharesDuringPause) {
  CUmemPoolPtrExportData data{{9}};
  CUdeviceptr address = A;
  CALL(cuMemPoolImportPointer, &address, nullptr, &data);
  reinterpret_cast<void (*)()>(dlsym(RTLD_DEFAULT, "memlane_start"))();
}
