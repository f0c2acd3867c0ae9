#include "frameworks/torch/memory/settings.h"

#include <charconv>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "core/recorder.h"
#include "core/shared_state.h"
#include "frameworks/torch/library.h"

namespace memlane::torch {
namespace {

using Options = std::map<std::string, std::string>;

constexpr const char* kFraction = "per_process_memory_fraction";

bool isBefore(int release) { return version() != 0 && version() < release; }

// 2.9 has both, but its CUDA allocator heeds only its own.
enum class Parser { OfCuda, OfAllDevices };
Parser heededParser() { return isBefore(210) ? Parser::OfCuda : Parser::OfAllDevices; }

const char* fromEnvironment() {
  const char* conf = std::getenv("PYTORCH_CUDA_ALLOC_CONF");
  return conf || heededParser() == Parser::OfCuda ? conf : std::getenv("PYTORCH_ALLOC_CONF");
}

Options optionsIn(std::string_view conf) {
  Options options;
  std::string option;
  bool inList = false;
  for (const char character : std::string(conf) + ',') {
    inList = character == '[' || (inList && character != ']');
    if (character != ',' || inList) {
      if (character != ' ') option += character;
      continue;
    }
    const size_t colon = option.find(':');
    if (colon != std::string::npos) options[option.substr(0, colon)] = option.substr(colon + 1);
    option.clear();
  }
  return options;
}

std::string textOf(const Options& options) {
  std::string conf;
  for (const auto& [key, value] : options) conf += (conf.empty() ? "" : ",") + key + ':' + value;
  return conf;
}

struct Settings {
  std::mutex mutex;
  Options values;
  std::map<int, std::string> fractions;
  // What was parsed while PyTorch was still loading, and its version could not be told.
  std::vector<std::pair<Parser, std::string>> early;
  bool reporting = false;

  // As in PyTorch, a new string resets a few options and leaves the others as they were.
  void apply(Parser parser, std::string_view conf) {
    if (parser != heededParser()) return;
    for (const char* key : {"max_split_size_mb", "roundup_power2_divisions", "garbage_collection_threshold"}) {
      values.erase(key);
    }
    if (!isBefore(211)) values.erase("max_non_split_rounding_mb");
    for (auto& [key, value] : optionsIn(conf)) {
      // The allocator reads the fraction only as it starts.
      if (key != kFraction || !reporting) values[key] = value;
    }
  }

  void report() const {
    if (!reporting) return;
    allocatorSettings(textOf(values));
    for (const auto& [device, fraction] : fractions) {
      Options own = values;
      own[kFraction] = fraction;
      allocatorSettings(textOf(own), device);
    }
  }
};

Settings& settings() { return processState<Settings>(); }

[[gnu::noinline]] void onParsed(Parser parser, std::string_view conf) {
  const std::lock_guard lock(settings().mutex);
  if (!settings().reporting) return void(settings().early.emplace_back(parser, conf));
  settings().apply(parser, conf);
  settings().report();
}

}  // namespace

void startReportingSettings() {
  const std::lock_guard lock(settings().mutex);
  if (const char* conf = fromEnvironment()) settings().apply(heededParser(), conf);
  for (const auto& [parser, conf] : settings().early) settings().apply(parser, conf);
  settings().reporting = true;
  settings().report();
}

void setMemoryFraction(int device, double fraction) {
  char text[32];
  *std::to_chars(text, text + sizeof text - 1, fraction).ptr = '\0';
  const std::lock_guard lock(settings().mutex);
  settings().fractions[device] = text;
  settings().report();
}

// c10::CachingAllocator::AcceleratorAllocatorConfig::parseArgs(const std::string&), from PyTorch 2.9.
extern "C" MEMLANE_EXPORT void
_ZN3c1016CachingAllocator26AcceleratorAllocatorConfig9parseArgsERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE(
    void* config, const std::string& conf) {
  MEMLANE_ORIGINAL(
      _ZN3c1016CachingAllocator26AcceleratorAllocatorConfig9parseArgsERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE,
      kC10)(config, conf);
  onParsed(Parser::OfAllDevices, conf);
}

// c10::cuda::CUDACachingAllocator::setAllocatorSettings(const std::string&), up to PyTorch 2.9.
extern "C" MEMLANE_EXPORT void
_ZN3c104cuda20CUDACachingAllocator20setAllocatorSettingsERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE(
    const std::string& conf) {
  MEMLANE_ORIGINAL(
      _ZN3c104cuda20CUDACachingAllocator20setAllocatorSettingsERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE,
      kC10Cuda)(conf);
  onParsed(Parser::OfCuda, conf);
}

// The same with the old std::string, which is a pointer to its characters.
extern "C" MEMLANE_EXPORT void _ZN3c104cuda20CUDACachingAllocator20setAllocatorSettingsERKSs(const char* const& conf) {
  MEMLANE_ORIGINAL(_ZN3c104cuda20CUDACachingAllocator20setAllocatorSettingsERKSs, kC10Cuda)(conf);
  onParsed(Parser::OfCuda, conf);
}

}  // namespace memlane::torch
