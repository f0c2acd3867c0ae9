#include "backends/cuda/driver.h"

#include <dlfcn.h>

#include "core/shared_state.h"

namespace memlane {

void* driverSymbol(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return library ? dlsym(library, name) : nullptr;
}

const Driver& driver() { return processState<Driver>(); }

bool isMappedByDriver(CUdeviceptr address) {
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_MAPPED};
  unsigned type = 0, mapped = 0;
  void* results[] = {&type, &mapped};
  return driver().cuPointerGetAttributes(2, attributes, results, address) && type != 0 && mapped != 0;
}

}  // namespace memlane
