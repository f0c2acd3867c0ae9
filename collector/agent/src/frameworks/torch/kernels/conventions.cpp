#include "frameworks/torch/kernels/conventions.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "frameworks/python/foreign.h"

namespace memlane::torch {
namespace {

constexpr uint32_t kPointer = sizeof(Address);

// TensorIterator's array of pointers, outputs first.
struct PointerArray {
  uint32_t offset, count, outputs;
  // From here to the array, and after it if `staleAfter`, there are only offset calculators.
  uint32_t staleFrom;
  bool staleAfter;
};

// multi_tensor_apply's metadata, which is its first parameter.
struct TensorLists {
  uint32_t lists, capacity, maxBlocks, indexBytes;
  // The offset of the fused optimisers' step counters, or 0.
  uint32_t steps;
  uint32_t blockToTensor;
  uint32_t blockToChunk() const { return blockToTensor + maxBlocks * indexBytes; }
};

enum Family : uint32_t { kNoFamily, kArrayParameter, kStridedLambda, kPlainLists, kScalarLists, kFusedLists };

// A convention packs its family with a number: of outputs for an array, of lists for metadata.
constexpr uint32_t pack(Family family, uint32_t number) { return number << 8 | family; }
constexpr Family familyOf(uint32_t convention) { return static_cast<Family>(convention & 0xff); }
constexpr uint32_t numberOf(uint32_t convention) { return convention >> 8; }

// The last template argument of the first `type<...>` in `name`.
uint32_t lastArgument(const std::string& name, std::string_view type) {
  size_t at = name.find(type) + type.size(), argument = at;
  for (int depth = 1; at < name.size() && depth > 0; ++at) {
    depth += (name[at] == '<') - (name[at] == '>');
    if (depth == 1 && name[at] == ',') argument = at + 1;
  }
  return std::atoi(name.c_str() + argument);
}

// The lambda captures an OffsetCalculator<n> (a rank, 25 dividers and 25 x n strides), the n pointers and a functor.
PointerArray arrayInLambda(const KernelParameter& lambda) {
  constexpr uint32_t kFixed = 4 + 25 * 12, kPerTensor = 25 * 4;
  const uint32_t count = lambda.size > kFixed ? (lambda.size - kFixed) / (kPerTensor + kPointer) : 0;
  const uint32_t calculator = (kFixed + count * kPerTensor + kPointer - 1) / kPointer * kPointer;
  return {lambda.offset + calculator, count, 1, lambda.offset, false};
}

[[gnu::hot]] void applyArray(Work& work, const PointerArray& array, std::vector<Slot>& slots) {
  const uint32_t end = array.offset + array.count * kPointer;
  const auto isSlot = [&](const Access& access) { return access.offset >= array.offset && access.offset < end; };
  const auto found = std::count_if(work.accesses.begin(), work.accesses.end(), isSlot);
  if (found == 0 || found != array.count) return;
  const auto elements = fieldAt<uint32_t>(work.arguments[0], 0);
  for (size_t i = 0; i < slots.size(); ++i) {
    Access& access = work.accesses[i];
    if (isSlot(access)) {
      slots[i] = {Slot::Role::Elementwise, 0, elements};
      access.evidence = Evidence::Parameter;
      access.mode = access.offset < array.offset + array.outputs * kPointer ? Mode::Write : Mode::Read;
    } else if (access.offset < array.offset ? access.offset >= array.staleFrom : array.staleAfter) {
      slots[i].role = Slot::Role::Stale;
    }
  }
}

// Tries the capacities that releases have used, and takes the one that gives the struct its real size.
bool findLayout(Family family, uint32_t lists, uint32_t size, TensorLists& found) {
  constexpr uint32_t kCapacities[] = {110, 64, 48, 36, 30}, kScalarCapacities[] = {96, 64, 48, 36, 30};
  if (lists < 1 || lists > std::size(kCapacities)) return false;
  for (const uint32_t scale : {1, 7}) {
    const uint32_t capacity = scale * (family == kScalarLists ? kScalarCapacities : kCapacities)[lists - 1];
    const uint32_t afterSizes = (lists + 1) * capacity * kPointer;
    // A scalar or a step counter for each tensor.
    for (const uint32_t extra : {0, 1, 2, 4, 8, 16}) {
      if (family == kPlainLists ? extra != 0 : family == kFusedLists && extra != kPointer) continue;
      found = {lists,
               capacity,
               320 * scale,
               scale == 1 ? 1u : 2u,
               family == kFusedLists ? afterSizes : 0,
               afterSizes + extra * capacity};
      const uint32_t trailer = family == kScalarLists ? 0 : sizeof(int);
      const uint32_t end = found.blockToChunk() + found.maxBlocks * sizeof(int) + trailer;
      if (size >= end && size < end + kPointer) return true;
    }
  }
  return false;
}

// The metadata of one launch.
struct ListLaunch {
  TensorLists layout;
  const void* bytes;
  uint32_t blocks;
  uint32_t lastTensor;

  // False where the bytes contradict the convention.
  bool read(const Work& work) {
    const uint32_t convention = work.kernel->convention, size = work.kernel->parameters[0].size;
    bytes = work.arguments[0];
    blocks = work.grid[0];
    if (!findLayout(familyOf(convention), numberOf(convention), size, layout)) return false;
    if (blocks == 0 || blocks > layout.maxBlocks) return false;
    // Blocks take tensors in order, and each tensor's chunks in order, so only the two ends can be partial.
    lastTensor = tensorOf(blocks - 1);
    return tensorOf(0) == 0 && lastTensor < layout.capacity;
  }

  uint32_t tensorOf(uint32_t block) const {
    const uint32_t at = layout.blockToTensor + block * layout.indexBytes;
    return layout.indexBytes == 1 ? fieldAt<uint8_t>(bytes, at) : fieldAt<uint16_t>(bytes, at);
  }

  uint32_t chunkOf(uint32_t block) const {
    return fieldAt<uint32_t>(bytes, layout.blockToChunk() + block * sizeof(int));
  }
};

[[gnu::noinline]] void findListSlots(const Work& work, UsedParts& parts) {
  ListLaunch launch;
  if (!launch.read(work)) return;
  const TensorLists& layout = launch.layout;
  const uint32_t used = (launch.lastTensor + 1) * kPointer;
  for (uint32_t list = 0; list < layout.lists; ++list)
    parts.ranges[parts.count++] = {list * layout.capacity * kPointer, used};
  if (layout.steps) parts.ranges[parts.count++] = {layout.steps, used};
  parts.unusedWords = static_cast<uint32_t>(parts.count) * (layout.capacity - launch.lastTensor - 1);
}

[[gnu::noinline]] void applyLists(Work& work, std::vector<Slot>& slots) {
  constexpr uint64_t kChunkElements = 65536;
  ListLaunch launch;
  if (!launch.read(work)) return;
  const TensorLists& layout = launch.layout;
  const uint32_t size = work.kernel->parameters[0].size;
  const uint32_t sizes = layout.lists * layout.capacity * kPointer;
  for (size_t i = 0; i < slots.size() && work.accesses[i].offset < size; ++i) {
    Access& access = work.accesses[i];
    access.evidence = Evidence::Parameter;
    slots[i].role = Slot::Role::InUse;
    // A step counter.
    if (access.offset >= sizes) continue;
    const uint32_t tensor = access.offset / kPointer % layout.capacity;
    const uint64_t first = tensor == 0 ? launch.chunkOf(0) * kChunkElements : 0;
    uint64_t end = fieldAt<uint64_t>(launch.bytes, sizes + tensor * sizeof(int64_t));
    if (tensor == launch.lastTensor) end = std::min(end, (launch.chunkOf(launch.blocks - 1) + 1) * kChunkElements);
    if (first < end) slots[i] = {Slot::Role::Chunks, first, end - first};
  }
}

}  // namespace

uint32_t conventionOf(const Kernel& kernel) {
  const std::string& name = kernel.name;
  const size_t open = name.find('<'), scope = name.rfind("::", open);
  if (open == name.npos || scope == name.npos || name.rfind("at::native::", open) == name.npos) return 0;
  const std::string_view function = std::string_view(name).substr(scope + 2, open - scope - 2);
  const auto mentions = [&](std::string_view text) { return name.find(text) != name.npos; };
  const size_t parameters = kernel.parameters.size();

  if (parameters >= 3 && (function == "vectorized_elementwise_kernel" || function == "unrolled_elementwise_kernel")) {
    return pack(kArrayParameter, 1);
  }
  if (parameters >= 3 && function == "unrolled_elementwise_kernel_for_multi_outputs") {
    return pack(kArrayParameter, std::atoi(name.c_str() + open + 1));
  }
  if (parameters == 2 && function == "elementwise_kernel" && mentions("gpu_kernel_impl"))
    return pack(kStridedLambda, 1);
  if (parameters == 0 || function != "multi_tensor_apply_kernel") return 0;
  for (const auto& [type, family] : {std::pair{"::TensorListMetadata<", kPlainLists},
                                     {"::TensorListScalarListMetadata<", kScalarLists},
                                     {"::FusedOptimizerTensorListMetadata<", kFusedLists}}) {
    if (mentions(type)) return pack(family, lastArgument(name, type));
  }
  return 0;
}

void findUsedSlots(const Work& work, UsedParts& parts) {
  if (familyOf(work.kernel->convention) >= kPlainLists) findListSlots(work, parts);
}

[[gnu::hot]] void applyConvention(Work& work, std::vector<Slot>& slots) {
  slots.assign(work.accesses.size(), {});
  const Family family = familyOf(work.kernel->convention);
  const uint32_t number = numberOf(work.kernel->convention);
  const auto& parameters = work.kernel->parameters;
  if (family == kArrayParameter) {
    const KernelParameter& array = parameters[2];
    applyArray(work, {array.offset, array.size / kPointer, number, array.offset, true}, slots);
  } else if (family == kStridedLambda) {
    applyArray(work, arrayInLambda(parameters[1]), slots);
  } else if (family != kNoFamily) {
    applyLists(work, slots);
  }
}

}  // namespace memlane::torch
