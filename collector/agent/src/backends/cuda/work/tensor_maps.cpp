#include "backends/cuda/work/tensor_maps.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <utility>

#include "core/flat_map.h"
#include "core/shared_state.h"

namespace memlane {
namespace {

constexpr size_t kMapAlignment = 64;
constexpr size_t kMapsPerGeneration = 1 << 12;
// CUTLASS and Triton clear this bit of the second word after encoding, to work around a driver's fault.
constexpr uint64_t kPatchedBit = uint64_t{1} << 21;

struct Extent {
  Address base;
  uint64_t size;
};

// A map that is neither encoded nor launched for two generations is forgotten.
struct TensorMaps {
  FlatMap<Extent> generations[2];
  FlatMap<Extent>* recent = &generations[0];
  FlatMap<Extent>* older = &generations[1];
};

std::atomic<bool> anyEncoded{false};
thread_local uint64_t sizeBeingMoved = 0;

uint64_t keyOf(const void* map) {
  uint64_t words[sizeof(CUtensorMap) / sizeof(uint64_t)];
  memcpy(words, map, sizeof words);
  words[1] &= ~kPatchedBit;
  uint64_t key = 0;
  for (uint64_t word : words) key = mix(key + 1, word);
  return key | 1;
}

void remember(uint64_t key, Extent extent) {
  Lock lock;
  TensorMaps& maps = processState<TensorMaps>();
  if (maps.recent->size() == kMapsPerGeneration) {
    std::swap(maps.recent, maps.older);
    maps.recent->clear();
  }
  maps.recent->put(key, extent);
  anyEncoded.store(true, std::memory_order_relaxed);
}

std::optional<Extent> recall(const void* map) {
  const uint64_t key = keyOf(map);
  Lock lock;
  TensorMaps& maps = processState<TensorMaps>();
  if (const Extent* recent = maps.recent->find(key)) return *recent;
  const Extent* older = maps.older->find(key);
  if (!older) return std::nullopt;
  const Extent extent = *older;
  remember(key, extent);
  return extent;
}

// The types that follow these pack their values into a byte each, or less.
uint64_t bytesOf(CUtensorMapDataType type) {
  constexpr uint8_t kBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  return type < std::size(kBytes) ? kBytes[type] : 1;
}

uint64_t sizeOf(const TensorLayout& layout) {
  uint64_t size = layout.sizes[0] * bytesOf(layout.type);
  for (uint32_t i = 1; i < layout.rank; i++) size += (layout.sizes[i] - 1) * layout.strides[i - 1];
  // A kernel may be given the largest sizes there are, and keep within the real ones by itself.
  constexpr uint64_t kLargestTensor = uint64_t{1} << 48;
  return size < kLargestTensor ? size : kUnknownSize;
}

bool isLooseWord(const Access& access) {
  return access.evidence == Evidence::StructWord && access.remark == Remark::None;
}

// A map begins with its base, so the scan for addresses has already listed that.
void remarkOnMapAt(const uint8_t* bytes, Work& work) {
  Address base;
  memcpy(&base, bytes, sizeof base);
  const auto atBase = [&](const Access& access) {
    return access.address == base && (isLooseWord(access) || access.remark == Remark::Descriptor);
  };
  if (std::none_of(work.accesses.begin(), work.accesses.end(), atBase)) return;
  const std::optional<Extent> extent = recall(bytes);
  if (!extent || extent->base != base) return;
  for (Access& access : work.accesses) {
    if (!atBase(access)) continue;
    access.size = isLooseWord(access) ? extent->size : std::max(access.size, extent->size);
    access.evidence = Evidence::Parameter;
    access.remark = Remark::Descriptor;
  }
}

[[gnu::noinline]] void findMaps(Work& work) {
  const std::vector<KernelParameter>& parameters = work.kernel->parameters;
  for (size_t i = 0; i < parameters.size(); i++) {
    for (size_t at = 0; at + sizeof(CUtensorMap) <= parameters[i].size; at += kMapAlignment) {
      remarkOnMapAt(static_cast<const uint8_t*>(work.arguments[i]) + at, work);
    }
  }
}

}  // namespace

void onTensorMapEncoded(const CUtensorMap* map, const TensorLayout& layout) {
  remember(keyOf(map), {addressOf(layout.base), sizeOf(layout)});
}

void onTensorMapMoved(const Call& call, const CUtensorMap* map, const void* base) {
  if (call.entering) {
    sizeBeingMoved = map ? recall(map).value_or(Extent{0, kUnknownSize}).size : kUnknownSize;
  } else if (call.succeeded()) {
    remember(keyOf(map), {addressOf(base), sizeBeingMoved});
  }
}

[[gnu::hot]] void remarkOnTensorMaps(Work& work) {
  if (!anyEncoded.load(std::memory_order_relaxed) || !work.kernel) return;
  if (MEMLANE_RARELY(std::any_of(work.accesses.begin(), work.accesses.end(), isLooseWord))) findMaps(work);
}

}  // namespace memlane
