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

struct Launcher {
  const char* rank;
  const char* worldSize;
};

// The innermost comes first: torchrun, Ray Train and mpirun all run under Slurm. A batch script has SLURM_NTASKS too,
// though it is a single process.
constexpr Launcher kLaunchers[] = {
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

int numberIn(const char* variable) {
  const char* value = getenv(variable);
  return value && isdigit(static_cast<unsigned char>(*value)) ? atoi(value) : -1;
}

int fromLauncher(const char* Launcher::* variable) {
  for (const Launcher& launcher : kLaunchers) {
    if (numberIn(launcher.rank) >= 0) return numberIn(launcher.*variable);
  }
  return -1;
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

int rankFromEnvironment() { return fromLauncher(&Launcher::rank); }

int worldSizeFromEnvironment() { return fromLauncher(&Launcher::worldSize); }

std::string logStem() {
  const char* run = getenv("MEMLANE_RUN");
  std::string stem = hostName() + "-" + std::to_string(getpid()) + "-" + (run ? run : "0");
  std::replace_if(stem.begin(), stem.end(), [](unsigned char c) { return !isalnum(c) && c != '-'; }, '_');
  return stem;
}

}  // namespace memlane
