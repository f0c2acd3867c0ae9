#include <thread>

#include "scenario.h"

static void onAnotherThread(std::function<void()> body) { std::thread(body).join(); }

SCENARIO(streamIdentity) {
  auto onPerThread = [] { CALL(cuMemsetD8Async_ptsz, A, 0, 1, nullptr); };
  CALL(cuMemsetD8Async, A, 0, 1, nullptr);
  CALL(cuMemsetD8Async_ptsz, A, 0, 1, CU_STREAM_LEGACY);
  onPerThread();
  CALL(cuMemsetD8Async, A, 0, 1, CU_STREAM_PER_THREAD);
  onAnotherThread(onPerThread);

  CUstream recycled = newStream();
  CALL(cuMemsetD8Async, A, 0, 1, recycled);
  CALL(cuStreamDestroy_v2, recycled);
  CALL(cuStreamCreate, &recycled, 0);
  CALL(cuMemsetD8Async, A, 0, 1, recycled);

  mock::Stream unseen;
  CALL(cuMemsetD8Async, A, 0, 1, reinterpret_cast<CUstream>(&unseen));
  mock::Stream onAnotherDevice;
  onAnotherDevice.context = mock::kUnseenContext;
  CALL(cuMemsetD8Async, A, 0, 1, reinterpret_cast<CUstream>(&onAnotherDevice));

  auto second = reinterpret_cast<CUcontext>(0x200);
  CALL(cuCtxCreate_v2, &second, 0, 1);
  mock::state().context = second;
  CALL(cuMemsetD8Async, A, 0, 1, nullptr);
}

SCENARIO(events) {
  CUstream first = newStream(), second = newStream();
  CALL(cuStreamWaitEvent, second, event(1), 0);
  CALL(cuEventRecord, event(1), first);
  CALL(cuStreamWaitEvent, second, event(1), 0);
  CALL_DOING([] { return CUDA_ERROR_NOT_READY; }, cuEventQuery, event(1));
  for (int i = 0; i < 100; i++) CALL(cuEventQuery, event(1));
  CALL(cuEventDestroy_v2, event(1));
  CALL(cuEventRecord, event(1), first);
  CUevent imported = event(2);
  CALL(cuIpcOpenEventHandle, &imported, {});
  CALL(cuStreamWaitEvent, second, imported, 0);
}

SCENARIO(queueingDuringSync) {
  CUstream stream = newStream();
  CALL(cuStreamSynchronize, stream);
  auto meanwhile = [&] {
    onAnotherThread([&] { launch(fill, stream, A); });
    return CUDA_SUCCESS;
  };
  CALL_DOING(meanwhile, cuStreamSynchronize, stream);
}

SCENARIO(hostFunction) {
  CUstream stream = newStream();
  cuLaunchHostFunc(stream, [](void*) { allocate(B); }, nullptr);
  allocate(A);
  for (auto& queued : mock::state().hostFunctions) queued();
}

SCENARIO(streamValues) {
  CUstream writer = newStream(), waiter = newStream();
  CALL(cuStreamWriteValue32_v2, writer, A, 2, 0);
  CALL(cuStreamWaitValue32_v2, waiter, A, 0xffffffff, CU_STREAM_WAIT_VALUE_GEQ);
  CALL(cuStreamWaitValue32_v2, waiter, A, 3, CU_STREAM_WAIT_VALUE_GEQ);
  CALL(cuStreamWaitValue32_v2, waiter, A, 2, CU_STREAM_WAIT_VALUE_EQ);
  CALL(cuStreamWaitValue32_v2, waiter, B, 2, CU_STREAM_WAIT_VALUE_EQ);
}

SCENARIO(valuesAwaitedFirst) {
  allocate(A);
  CUstream writer = newStream(), waiter = newStream();
  CALL(cuStreamWaitValue32_v2, waiter, A, 2, CU_STREAM_WAIT_VALUE_GEQ);
  for (unsigned value : {1, 2, 3}) CALL(cuStreamWriteValue32_v2, writer, A, value, 0);
  CALL(cuStreamWaitValue32_v2, waiter, A, 1, CU_STREAM_WAIT_VALUE_GEQ);
  CALL(cuMemsetD32Async, A, 0, 1, waiter);
  CALL(cuStreamWaitValue32_v2, waiter, A, 1, CU_STREAM_WAIT_VALUE_GEQ);
  CALL(cuStreamWriteValue32_v2, waiter, A, 1, 0);
}

static void useSemaphore(CUexternalSemaphoreHandleType type) {
  CUstream signaller = newStream(), waiter = newStream();
  auto semaphore = reinterpret_cast<CUexternalSemaphore>(0x900);
  const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC description{type};
  const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS signal{{{5}}};
  const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS wait{{{4}}};
  CALL(cuImportExternalSemaphore, &semaphore, &description);
  CALL(cuWaitExternalSemaphoresAsync, &semaphore, &wait, 1, waiter);
  CALL(cuSignalExternalSemaphoresAsync, &semaphore, &signal, 1, signaller);
  CALL(cuWaitExternalSemaphoresAsync, &semaphore, &wait, 1, waiter);
}

SCENARIO(binarySemaphore) { useSemaphore(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD); }
SCENARIO(timelineSemaphore) { useSemaphore(CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD); }
