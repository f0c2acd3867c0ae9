// Context-wide events are the only ordering between streams that allocate, fill, gather and free.
#include <cuda.h>

#include "checked.cuh"

constexpr size_t PART = 1 << 20, LANES = 3, ROUNDS = 4;

void* driverEntry(const char* name) {
  void* entry = nullptr;
  CHECK(cudaGetDriverEntryPointByVersion(name, &entry, 12050, cudaEnableDefault));
  REQUIRE(entry != nullptr);
  return entry;
}
#define DRIVER(name, ...) REQUIRE(reinterpret_cast<decltype(&name)>(driverEntry(#name))(__VA_ARGS__) == CUDA_SUCCESS)

int main() {
  cudaStream_t gather = newStream(), lanes[LANES];
  for (auto& lane : lanes) lane = newStream();
  cudaEvent_t filled = newEvent(), gathered = newEvent();
  CUcontext context;
  DRIVER(cuCtxGetCurrent, &context);
  char *host, *parts[LANES];
  CHECK(cudaMallocHost(&host, ROUNDS * LANES * PART));

  for (size_t round = 0; round < ROUNDS; round++) {
    for (size_t i = 0; i < LANES; i++) {
      CHECK(cudaMallocAsync(&parts[i], PART, lanes[i]));
      CHECK(cudaMemsetAsync(parts[i], round * LANES + i + 1, PART, lanes[i]));
    }
    DRIVER(cuCtxRecordEvent, context, filled);
    CHECK(cudaStreamWaitEvent(gather, filled));
    for (size_t i = 0; i < LANES; i++) {
      CHECK(cudaMemcpyAsync(host + (round * LANES + i) * PART, parts[i], PART, cudaMemcpyDeviceToHost, gather));
    }
    CHECK(cudaEventRecord(gathered, gather));
    DRIVER(cuCtxWaitEvent, context, gathered);
    for (size_t i = 0; i < LANES; i++) CHECK(cudaFreeAsync(parts[i], lanes[(i + 1) % LANES]));
  }
  CHECK(cudaEventSynchronize(gathered));
  for (size_t i = 0; i < ROUNDS * LANES * PART; i++) REQUIRE(size_t(host[i]) == i / PART + 1);
  CHECK(cudaDeviceSynchronize());
}
