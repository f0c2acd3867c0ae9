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

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// The agent and the driver's libraries, which lie between every hook and the program.
bool isBeneathProgram(const Module& module);

}  // namespace memlane
