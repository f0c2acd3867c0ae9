// Error checks and stream helpers for the CUDA workloads.
#pragma once
#include <cuda_runtime.h>
#include <cstdio>
#include <cstdlib>

inline void require(bool holds, const char* what, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\n", line, what);
  exit(1);
}
inline void check(cudaError_t e, int line) { require(e == cudaSuccess, cudaGetErrorName(e), line); }

#define REQUIRE(condition) require(condition, #condition, __LINE__)
#define CHECK(call) check(call, __LINE__)

inline cudaStream_t newStream() {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

inline cudaEvent_t newEvent() {
  cudaEvent_t event;
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  return event;
}
