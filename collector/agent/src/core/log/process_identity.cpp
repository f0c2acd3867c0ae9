#include "core/log/process_identity.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <climits>
#include <cstdio>
#include <cstdlib>

namespace memlane {
namespace {

std::string startOfFile(const char* path) {
  std::string text(4096, '\0');
  FILE* file = fopen(path, "re");
  if (!file) return "";
  text.resize(fread(text.data(), 1, text.size(), file));
  fclose(file);
  return text;
}

}  // namespace

std::string hostName() {
  char name[HOST_NAME_MAX + 1] = {};
  gethostname(name, HOST_NAME_MAX);
  return name;
}

std::string machineId() {
  std::string text = startOfFile("/proc/sys/kernel/random/boot_id");
  return text.substr(0, text.find('\n'));
}

std::string commandLine() {
  std::string text = startOfFile("/proc/self/cmdline");
  if (!text.empty() && text.back() == '\0') text.pop_back();
  std::replace(text.begin(), text.end(), '\0', ' ');
  return text;
}

std::string workingFolder() {
  char path[PATH_MAX];
  return getcwd(path, sizeof path) ? path : "";
}

int rankFromEnvironment() {
  // The innermost launcher comes first: torchrun, Ray Train and mpirun all run under Slurm.
  for (const char* name :
       {"RANK", "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    const char* value = getenv(name);
    if (value && isdigit(static_cast<unsigned char>(*value))) return atoi(value);
  }
  return -1;
}

std::string logStem() {
  const char* run = getenv("MEMLANE_RUN");
  std::string stem = hostName() + "-" + std::to_string(getpid()) + "-" + (run ? run : "0");
  std::replace_if(stem.begin(), stem.end(), [](unsigned char c) { return !isalnum(c) && c != '-'; }, '_');
  return stem;
}

}  // namespace memlane
