#include "core/log/process_identity.h"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "core/log/secrets.h"

namespace memlane {
namespace {

constexpr size_t kMaxCommandBytes = 4096;

std::string startOfFile(const char* path, size_t bytes = 4096) {
  std::string text(bytes, '\0');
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
  // More than is kept, since a secret that was cut in two might not be recognised.
  std::string text = startOfFile("/proc/self/cmdline", 4 * kMaxCommandBytes);
  if (!text.empty() && text.back() == '\0') text.pop_back();
  return maskSecrets(text).substr(0, kMaxCommandBytes);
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
