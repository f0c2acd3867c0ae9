// The executable and shared libraries in this process. These take the loader's lock.
#pragma once

#include <link.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace memlane {

struct Module {
  // Empty for code outside any module.
  std::string path;
  uintptr_t loadBias = 0;
};

// Until the callback returns true.
template <class Callback>
void forEachModule(Callback callback) {
  dl_iterate_phdr([](dl_phdr_info* info, size_t, void* data) { return int{(*static_cast<Callback*>(data))(*info)}; },
                  &callback);
}

Module moduleHolding(uintptr_t address);
std::vector<std::string> loadedModulePaths();
// Those whose path contains `part`.
std::vector<Module> modulesNamed(std::string_view part);
// Rises whenever a module is loaded.
uint64_t moduleLoads();

// Stores a pointer among a module's data, even where the loader has made that read-only. One thread at a time.
bool overwritePointer(void** slot, void* value);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// The agent and the driver's libraries, which lie between every hook and the program.
bool isBeneathProgram(const Module& module);

}  // namespace memlane
