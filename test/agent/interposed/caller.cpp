// A program, or a library, that is linked to the driver.
#include <cuda.h>

int main() {
  CUdeviceptr address;
  cuInit(0);
#ifdef ASKS_FOR_ADDRESS
  void* function;
  if (!getenv("PATH")) cuGetProcAddress("cuInit", &function, CUDA_VERSION, 0, nullptr);
#endif
  return cuMemAlloc(&address, 4096);
}
