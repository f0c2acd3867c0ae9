#include "core/stacks/modules.h"

#include <sys/mman.h>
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

std::vector<Module> modulesNamed(std::string_view part) {
  std::vector<Module> modules;
  forEachModule([&](const dl_phdr_info& info) {
    if (contains(info.dlpi_name, part)) modules.push_back({info.dlpi_name, info.dlpi_addr});
    return false;
  });
  return modules;
}

uint64_t moduleLoads() {
  uint64_t loads = 0;
  forEachModule([&](const dl_phdr_info& info) {
    loads = info.dlpi_adds;
    return true;
  });
  return loads;
}

bool overwritePointer(void** slot, void* value) {
  const auto pageSize = static_cast<uintptr_t>(getpagesize());
  const uintptr_t address = reinterpret_cast<uintptr_t>(slot), page = address & -pageSize;
  bool isData = false, isSealed = false;
  forEachModule([&](const dl_phdr_info& info) {
    for (int i = 0; i < info.dlpi_phnum; i++) {
      const auto& part = info.dlpi_phdr[i];
      const uintptr_t start = info.dlpi_addr + part.p_vaddr, end = start + part.p_memsz;
      isData |= part.p_type == PT_LOAD && part.p_flags & PF_W && start <= address && address < end;
      // The loader rounds both ends down.
      isSealed |= part.p_type == PT_GNU_RELRO && (start & -pageSize) <= page && page < (end & -pageSize);
    }
    return isData;
  });
  if (!isData || (isSealed && mprotect(reinterpret_cast<void*>(page), pageSize, PROT_READ | PROT_WRITE))) return false;
  __atomic_store_n(slot, value, __ATOMIC_RELEASE);
  if (isSealed) mprotect(reinterpret_cast<void*>(page), pageSize, PROT_READ);
  return true;
}

bool isBeneathProgram(const Module& module) {
  return contains(module.path, "/libmemlane.") || backend::isDriverModule(module.path);
}

}  // namespace memlane
