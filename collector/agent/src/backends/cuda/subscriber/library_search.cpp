#include "backends/cuda/subscriber/library_search.h"

#include <glob.h>

#include <algorithm>
#include <cstdlib>

#include "core/stacks/modules.h"

namespace memlane {
namespace {

constexpr const char* kToolFolders[] = {"/extras/CUPTI/lib64", "/compute-sanitizer"};

void addOnce(std::vector<std::string>& list, const std::string& item) {
  if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(item);
}

std::vector<std::string> foldersToSearch(const std::vector<std::string>& modules) {
  std::vector<std::string> folders;
  for (const std::string& module : modules) {
    size_t packages = module.rfind("-packages/");
    if (packages == module.npos) continue;
    for (const char* wheel : {"cu[0-9]*", "cuda_cupti"}) {
      addOnce(folders, module.substr(0, packages) + "-packages/nvidia/" + wheel + "/lib");
    }
  }
  for (const std::string& module : modules) {
    size_t name = module.find("/libcudart.");
    if (name == module.npos) continue;
    addOnce(folders, module.substr(0, name));
    for (const char* folder : kToolFolders) addOnce(folders, module.substr(0, name) + "/.." + folder);
  }
  const char* toolkits[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), getenv("CONDA_PREFIX"), "/usr/local/cuda",
                            "/opt/cuda"};
  for (const char* toolkit : toolkits) {
    if (!toolkit) continue;
    for (const char* folder : {"/lib64", "/lib"}) addOnce(folders, toolkit + std::string(folder));
    for (const char* folder : kToolFolders) addOnce(folders, toolkit + std::string(folder));
  }
  return folders;
}

// Later versions first.
void addMatches(std::vector<std::string>& candidates, const std::vector<std::string>& modules, const char* pattern) {
  for (const std::string& folder : foldersToSearch(modules)) {
    glob_t found{};
    glob((folder + pattern).c_str(), 0, nullptr, &found);
    for (size_t i = found.gl_pathc; i-- > 0;) addOnce(candidates, found.gl_pathv[i]);
    globfree(&found);
  }
}

}  // namespace

std::vector<std::string> cuptiCandidates() {
  if (const char* chosen = getenv("MEMLANE_CUPTI")) return {chosen};
  std::vector<std::string> modules = loadedModulePaths(), candidates;
  for (const std::string& module : modules) {
    if (contains(module, "/libcupti.") || contains(module, "/libcupti-")) candidates.push_back(module);
  }
  addMatches(candidates, modules, "/libcupti.so.[1-9][0-9]");
  candidates.insert(candidates.end(), {"libcupti.so.13", "libcupti.so.12"});
  return candidates;
}

std::vector<std::string> sanitizerCandidates() {
  if (const char* chosen = getenv("MEMLANE_SANITIZER")) return {chosen};
  std::vector<std::string> candidates;
  addMatches(candidates, loadedModulePaths(), "/libsanitizer-public.so");
  const std::string agent = moduleHolding(reinterpret_cast<uintptr_t>(&sanitizerCandidates)).path;
  candidates.push_back(agent.substr(0, agent.rfind('/') + 1) + "libsanitizer-public.so");
  return candidates;
}

}  // namespace memlane
