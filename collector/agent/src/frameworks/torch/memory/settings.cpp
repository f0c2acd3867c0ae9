#include "frameworks/torch/memory/settings.h"

#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

#include "core/recorder.h"
#include "core/shared_state.h"
#include "frameworks/torch/library.h"

namespace memlane::torch {
namespace {

struct Settings {
  std::mutex mutex;
  std::map<std::string, std::string> values;
  bool parsed = false;
  bool reporting = false;

  // As in PyTorch, a new string resets these three and leaves the others as they were.
  void apply(std::string_view conf) {
    for (const char* key : {"max_split_size_mb", "roundup_power2_divisions", "garbage_collection_threshold"}) {
      values.erase(key);
    }
    std::string option;
    bool inList = false;
    for (const char character : std::string(conf) + ',') {
      inList = character == '[' || (inList && character != ']');
      if (character != ',' || inList) {
        if (character != ' ') option += character;
        continue;
      }
      const size_t colon = option.find(':');
      if (colon != std::string::npos) values[option.substr(0, colon)] = option.substr(colon + 1);
      option.clear();
    }
    parsed = true;
  }

  void report() const {
    if (!reporting) return;
    std::string conf;
    for (const auto& [key, value] : values) conf += (conf.empty() ? "" : ",") + key + ':' + value;
    allocatorSettings(conf);
  }
};

Settings& settings() { return processState<Settings>(); }

[[gnu::noinline]] void onParsed(std::string_view conf) {
  const std::lock_guard lock(settings().mutex);
  settings().apply(conf);
  settings().report();
}

}  // namespace

void startReportingSettings() {
  const std::lock_guard lock(settings().mutex);
  for (const char* variable : {"PYTORCH_CUDA_ALLOC_CONF", "PYTORCH_ALLOC_CONF"}) {
    const char* conf = std::getenv(variable);
    if (conf && !settings().parsed) settings().apply(conf);
  }
  settings().reporting = true;
  settings().report();
}

void changeSetting(std::string_view key, std::string_view value) {
  const std::lock_guard lock(settings().mutex);
  settings().values[std::string(key)] = value;
  settings().report();
}

}  // namespace memlane::torch

// c10::CachingAllocator::AcceleratorAllocatorConfig::parseArgs(const std::string&), from PyTorch 2.9.
extern "C" MEMLANE_EXPORT void
_ZN3c1016CachingAllocator26AcceleratorAllocatorConfig9parseArgsERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE(
    void* config, const std::string& conf) {
  MEMLANE_ORIGINAL(
      _ZN3c1016CachingAllocator26AcceleratorAllocatorConfig9parseArgsERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE,
      memlane::torch::kC10)(config, conf);
  memlane::torch::onParsed(conf);
}
