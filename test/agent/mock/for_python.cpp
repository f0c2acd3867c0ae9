// Driver calls for programs in Python, which make them through ctypes: see mock_gpu.py.
#include "scenario.h"

extern "C" {
void mockInitialise() { mock::initialise(); }
void mockAllocate(CUdeviceptr address, size_t size) { allocate(address, size); }
void mockFree(CUdeviceptr address) { CALL(cuMemFree_v2, address); }
CUstream mockNewStream() { return newStream(); }
void mockFill(CUdeviceptr address, int value, CUstream stream) {
  CALL(cuMemsetD8Async, address, static_cast<unsigned char>(value), 16, stream);
}
void mockSynchronise(CUstream stream) { CALL(cuStreamSynchronize, stream); }
}
