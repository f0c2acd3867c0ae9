// Races whose work really runs. Each prints what its reader saw.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "scenario.h"

namespace {

// Device memory that the mock's streams can reach.
constexpr CUdeviceptr BUFFER = PINNED + 8 * SIZE;

mock::Kernel reader{"_Z6readerPKi", {8}};
int seen = -1;

bool isGood() { return getenv("GOOD"); }

void queueRead(CUstream stream, CUdeviceptr from) {
  void* values[] = {&from};
  auto run = [&] {
    mock::enqueue(stream, [from] { seen = *static_cast<char*>(pointer(from)); });
    return CUDA_SUCCESS;
  };
  CALL_DOING(run, cuLaunchKernel, function(reader), 1, 1, 1, 1, 1, 1, 0, stream, values, nullptr);
}

void queueWrite(CUstream stream, unsigned char value) {
  auto run = [&] {
    mock::enqueue(stream, [value] { memset(pointer(BUFFER), value, SIZE); });
    return CUDA_SUCCESS;
  };
  CALL_DOING(run, cuMemsetD8Async, BUFFER, value, SIZE, stream);
}

void queueDownload(CUstream stream) {
  auto run = [&] {
    mock::enqueue(stream, [] { seen = *static_cast<char*>(pointer(BUFFER)); });
    return CUDA_SUCCESS;
  };
  CALL_DOING(run, cuMemcpyDtoDAsync_v2, A, BUFFER, SIZE, stream);
}

void waitIfGood(CUstream waiter, CUstream other) {
  if (!isGood()) return;
  CALL(cuEventRecord, event(1), other);
  CALL(cuStreamWaitEvent, waiter, event(1), 0);
  mock::waitForStream(waiter, other);
}

// Unaided, the earlier side wins, though nothing that the agent sees makes it so.
void beLucky() {
  if (!getenv("MEMLANE_CONFIRM")) mock::finishStreams();
}

void synchronise() {
  mock::report(CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, nullptr, [] {
    mock::finishStreams();
    return CUDA_SUCCESS;
  });
}

void finish() {
  synchronise();
  printf("saw %d\n", seen);
}

void overwriteWith(unsigned char value) {
  allocate(A);
  allocate(BUFFER);
  CUstream first = newStream(), second = newStream();
  queueWrite(first, 1);
  for (int warmUp = 0; warmUp < 2; warmUp++) queueDownload(first);
  synchronise();
  queueDownload(first);
  beLucky();
  waitIfGood(second, first);
  if (!getenv("NO_LATER")) queueWrite(second, value);
  finish();
}

}  // namespace

SCENARIO(overwrittenBeforeRead) { overwriteWith(7); }
SCENARIO(overwrittenAlike) { overwriteWith(1); }

SCENARIO(readBeforeWritten) {
  allocate(A);
  allocate(BUFFER);
  CUstream first = newStream(), second = newStream();
  queueWrite(first, 7);
  beLucky();
  waitIfGood(second, first);
  queueDownload(second);
  finish();
}

SCENARIO(freedBeforeRead) {
  CUstream first = newStream(), second = newStream();
  CUdeviceptr address = BUFFER;
  CALL(cuMemAllocAsync, &address, SIZE, second);
  queueWrite(second, 1);
  synchronise();
  queueRead(first, BUFFER);
  beLucky();
  waitIfGood(second, first);
  CALL(cuMemFreeAsync, BUFFER, second);
  CALL(cuMemAllocAsync, &address, SIZE, second);
  queueWrite(second, 7);
  finish();
}
