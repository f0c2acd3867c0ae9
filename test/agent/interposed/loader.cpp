// Loads the driver as it runs, as the CUDA runtime does. Each argument is a step.
#include <cuda.h>
#include <dlfcn.h>

#include <cstdio>
#include <functional>
#include <map>
#include <string>

namespace {

void* driver() { return dlopen("libcuda.so.1", RTLD_NOW); }

template <class... Arguments>
int call(void* library, const char* symbol, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(library, symbol))(arguments...);
}

template <class... Arguments>
int callByAddress(const char* name, Arguments... arguments) {
  void* function;
  call(driver(), "cuGetProcAddress_v2", name, &function, CUDA_VERSION, cuuint64_t{0}, nullptr);
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

CUdeviceptr address;
CUcontext context;
void* library;
constexpr size_t kSize = 4096;

const std::map<std::string, std::function<void()>> kSteps = {
    {"init", [] { call(driver(), "cuInit", 0); }},
    {"allocate", [] { call(driver(), "cuMemAlloc_v2", &address, kSize); }},
    {"initByAddress", [] { callByAddress("cuInit", 0); }},
    {"allocateByAddress", [] { callByAddress("cuMemAlloc", &address, kSize); }},
    {"loadLazy", [] { library = dlopen("lazy.so", RTLD_LAZY); }},
    {"loadEager", [] { library = dlopen("lazy.so", RTLD_NOW); }},
    {"loadDeep", [] { library = dlopen("lazy.so", RTLD_NOW | RTLD_DEEPBIND); }},
    {"loadBound", [] { library = dlopen("bound.so", RTLD_NOW); }},
    {"runLibrary", [] { call(library, "main"); }},
    {"retain", [] { call(driver(), "cuDevicePrimaryCtxRetain", &context, 0); }},
    {"release", [] { call(driver(), "cuDevicePrimaryCtxRelease_v2", 0); }},
    {"resetPrivately", [] { call(driver(), "resetPrivately"); }},
    {"callUnknown", [] { call(driver(), "cuFromTheFuture", 1, 2.5f, 3, 4, 5, 6, 7, 8, CUipcMemHandle{"handle"}); }},
    {"probe",
     [] {
       // The library after this program is the agent, and the one after that is the C library.
       printf("%d ", dlsym(RTLD_NEXT, "memlane_start") != nullptr);
       printf("%d ", dlsym(RTLD_DEFAULT, "cuInit") != nullptr);
       printf("%d ", dlerror() != nullptr);
       printf("%d ", dlsym(driver(), "cuMemAlloc_v2") && !dlerror());
       printf("%d\n", dlsym(driver(), "cuLaunchKernel") != nullptr);
     }},
};

}  // namespace

int main(int count, char** steps) {
  for (int i = 1; i < count; i++) kSteps.at(steps[i])();
}
