#include "backends/cuda/driver.h"

#include <dlfcn.h>

#include <climits>
#include <cstdlib>
#include <string>

#include "core/recorder.h"
#include "core/shared_state.h"

namespace memlane {

void* driverSymbol(const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return library ? dlsym(library, name) : nullptr;
}

const Driver& driver() { return processState<Driver>(); }

void noteDriverVersions() {
  // The driver's own version is only in its file's name, as in libcuda.so.580.65.06.
  constexpr std::string_view kStem = "libcuda.so.";
  Dl_info library;
  if (char path[PATH_MAX]; dladdr(driver().cuDeviceGetName.symbol, &library) && realpath(library.dli_fname, path)) {
    const std::string_view file = path;
    const size_t stem = file.rfind(kStem);
    const std::string_view version = stem == file.npos ? "" : file.substr(stem + kStem.size());
    if (version.find('.') != version.npos) noteVersion("NVIDIA driver", version);
  }
  if (int cuda = 0; driver().cuDriverGetVersion(&cuda)) {
    noteVersion("CUDA driver API", std::to_string(cuda / 1000) + "." + std::to_string(cuda % 1000 / 10));
  }
}

bool isMappedByDriver(CUdeviceptr address) {
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_MAPPED};
  unsigned type = 0, mapped = 0;
  void* results[] = {&type, &mapped};
  return driver().cuPointerGetAttributes(2, attributes, results, address) && type != 0 && mapped != 0;
}

}  // namespace memlane
