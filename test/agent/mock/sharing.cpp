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

// The parent fills a buffer, the child copies it, and the parent fills it again. HANDOVER says what orders them.
SCENARIO(beforeCudaHandsOver) {
  const std::string handover = getenv("HANDOVER");
  int toChild[2], toParent[2];
  if (pipe(toChild) || pipe(toParent)) exit(1);
  const bool isChild = fork() == 0;
  char byte = 0;
  auto send = [&] { return write(isChild ? toParent[1] : toChild[1], &byte, 1); };
  auto receive = [&] { return read(isChild ? toChild[0] : toParent[0], &byte, 1); };
  CUipcMemHandle memory{{1}};
  CUipcEventHandle filled{{2}}, copied{{3}};
  CUevent theirs = event(1), own = event(2);
  mock::initialise();
  if (isChild) {
    CUdeviceptr address = B;
    receive();
    CALL(cuIpcOpenEventHandle, &theirs, filled);
    CALL(cuStreamWaitEvent, nullptr, theirs, 0);
    CALL(cuIpcOpenMemHandle_v2, &address, memory, 0);
    CALL(cuMemcpyDtoDAsync_v2, allocate(C), address + 1024, 512, nullptr);
    CALL(cuIpcGetEventHandle, &copied, own);
    CALL(cuEventRecord, own, nullptr);
    if (handover == "sync") CALL(cuStreamSynchronize, nullptr);
    if (handover == "close") CALL(cuIpcCloseMemHandle, address);
    send();
    receive();
    if (handover != "close") CALL(cuIpcCloseMemHandle, address);
    return;
  }
  CALL(cuMemsetD8Async, allocate(A), 1, SIZE, nullptr);
  CALL(cuIpcGetMemHandle, &memory, A);
  CALL(cuEventRecord, own, nullptr);
  CALL(cuIpcGetEventHandle, &filled, own);
  send();
  receive();
  CALL(cuIpcOpenEventHandle, &theirs, copied);
  if (handover == "wait") CALL(cuStreamWaitEvent, nullptr, theirs, 0);
  if (handover == "query") CALL(cuEventQuery, theirs);
  CALL(cuMemsetD8Async, A, 7, SIZE, nullptr);
  send();
  wait(nullptr);
}
