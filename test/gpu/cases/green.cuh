// Green contexts, for cases that link only the runtime.
#pragma once
#include "driver_call.cuh"

struct Green {
  CUgreenCtx handle;
  CUcontext context;
};

// It takes the first or the second of two equal shares of the card.
inline Green newGreen(int share) {
  CUdevResource whole, shares[2];
  CUdevResourceDesc description;
  unsigned count = 2;
  Green green;
  cudaFree(nullptr);
  DRIVER(cuDeviceGetDevResource)(0, &whole, CU_DEV_RESOURCE_TYPE_SM);
  DRIVER(cuDevSmResourceSplitByCount)(shares, &count, &whole, nullptr, 0, 8);
  DRIVER(cuDevResourceGenerateDesc)(&description, &shares[share], 1);
  DRIVER(cuGreenCtxCreate)(&green.handle, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  DRIVER(cuCtxFromGreenCtx)(&green.context, green.handle);
  return green;
}

struct Within {
  explicit Within(const Green& green) { DRIVER(cuCtxPushCurrent)(green.context); }
  ~Within() {
    CUcontext left;
    DRIVER(cuCtxPopCurrent)(&left);
  }
};
