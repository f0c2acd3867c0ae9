#include "core/stacks/modules.h"

#include <unistd.h>

#include <climits>

#include "core/backend.h"

namespace memlane {
namespace {

std::string pathOf(const dl_phdr_info& info) {
  if (info.dlpi_name[0]) return info.dlpi_name;
  char path[PATH_MAX];
  ssize_t length = readlink("/proc/self/exe", path, sizeof path);
  return {path, length > 0 ? static_cast<size_t>(length) : 0};
}

}  // namespace

Module moduleHolding(uintptr_t address) {
  Module found;
  forEachModule([&](const dl_phdr_info& info) {
    for (int i = 0; i < info.dlpi_phnum; i++) {
      const auto& part = info.dlpi_phdr[i];
      if (part.p_type != PT_LOAD || address - (info.dlpi_addr + part.p_vaddr) >= part.p_memsz) continue;
      found = {pathOf(info), info.dlpi_addr};
      return true;
    }
    return false;
  });
  return found;
}

std::vector<std::string> loadedModulePaths() {
  std::vector<std::string> paths;
  forEachModule([&](const dl_phdr_info& info) {
    paths.push_back(pathOf(info));
    return false;
  });
  return paths;
}

bool isBeneathProgram(const Module& module) {
  return contains(module.path, "/libmemlane.") || backend::isDriverModule(module.path);
}

}  // namespace memlane
