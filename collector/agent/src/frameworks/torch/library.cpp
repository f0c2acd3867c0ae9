#include "frameworks/torch/library.h"

#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <string>

namespace memlane::torch {
namespace {

// `path` starts from the folder of PyTorch's libraries.
std::FILE* openInstalled(const char* path) {
  Dl_info c10;
  if (!dladdr(findExport(kC10, "_ZTVN3c1010TensorImplE"), &c10)) return nullptr;
  const std::string library = c10.dli_fname;
  return std::fopen((library.substr(0, library.rfind('/') + 1) + path).c_str(), "re");
}

// Releases before 2.9 state their version only in a header, which wheels, conda and libtorch all keep here.
int versionFromHeader() {
  std::FILE* header = openInstalled("../include/torch/csrc/api/include/torch/version.h");
  if (!header) return 0;
  int major = 0, minor = 0;
  for (char line[256]; std::fgets(line, sizeof line, header);) {
    std::sscanf(line, "#define TORCH_VERSION_MAJOR %d", &major);
    std::sscanf(line, "#define TORCH_VERSION_MINOR %d", &minor);
  }
  std::fclose(header);
  return major * 100 + minor;
}

int readVersion() {
  uint64_t (*abiVersion)();
  if (lookUp(abiVersion, kTorchCpu, "aoti_torch_abi_version")) {
    const uint64_t packed = abiVersion();
    const int stated = static_cast<int>((packed >> 56) * 100 + (packed >> 48 & 0xff));
    if (stated >= 209) return stated;
  }
  return versionFromHeader();
}

}  // namespace

int version() {
  static const int found = readVersion();
  return found;
}

std::string releaseName() {
  char name[64] = {};
  if (std::FILE* module = openInstalled("../version.py")) {
    for (char line[256]; std::fgets(line, sizeof line, module);) std::sscanf(line, "__version__ = '%63[^']", name);
    std::fclose(module);
  }
  // libtorch has no Python module.
  if (!*name && version()) std::snprintf(name, sizeof name, "%d.%d", version() / 100, version() % 100);
  return name;
}

}  // namespace memlane::torch
