#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

const auto kContext = reinterpret_cast<CUcontext>(0x100);
unsigned long long contextId = 1;
CUdeviceptr nextAddress = 0x7f0000001000;
int retained = 0;

template <class Value>
CUresult answer(Value* target, Value value) {
  *target = value;
  return CUDA_SUCCESS;
}

}  // namespace

CUresult cuInit(unsigned) {
  const char* tool = getenv("CUDA_INJECTION64_PATH");
  void* library = tool ? dlopen(tool, RTLD_NOW) : nullptr;
  if (library) reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"))();
  return CUDA_SUCCESS;
}

CUresult cuGetProcAddress(const char* name, void** function, int, cuuint64_t, CUdriverProcAddressQueryResult*) {
  if (name == std::string("cuInit")) return answer(function, reinterpret_cast<void*>(cuInit));
  if (name == std::string("cuMemAlloc")) return answer(function, reinterpret_cast<void*>(cuMemAlloc));
  return answer<void*>(function, nullptr);
}

CUresult cuCtxGetCurrent(CUcontext* context) { return answer(context, kContext); }
CUresult cuCtxGetId(CUcontext, unsigned long long* id) { return answer(id, contextId); }
CUresult cuMemAlloc(CUdeviceptr* address, size_t size) { return answer(address, (nextAddress += size) - size); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) { return retained++, answer(context, kContext); }
CUresult cuDevicePrimaryCtxRelease(CUdevice) { return retained--, CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxGetState(CUdevice, unsigned*, int* active) { return answer<int>(active, retained > 0); }

extern "C" void resetPrivately() { contextId++; }

extern "C" CUresult cuFromTheFuture(int a, float b, int c, int d, int e, int f, int g, int h, CUipcMemHandle i) {
  printf("%d %.1f %d %d %d %d %d %d %s\n", a, b, c, d, e, f, g, h, i.reserved);
  return CUDA_SUCCESS;
}
