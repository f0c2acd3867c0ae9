#include "backends/cuda/memory/arrays.h"

#include <algorithm>
#include <map>

#include "backends/cuda/contexts.h"
#include "core/log/records.generated.h"
#include "core/shared_state.h"

namespace memlane {
namespace {

struct Array {
  uint32_t id;
  ContextId context;
};

struct Arrays {
  std::map<const void*, Array> live;
  uint32_t count = 0;
};

// By CUarray_format's numbers, since older headers lack most of the names.
struct Formats {
  unsigned first, last;
  uint8_t bits;
  // Otherwise the bits are a whole element's.
  bool ofEachChannel = false;
};

// clang-format off
constexpr Formats kFormats[] = {
    // Integers, half and float
    {0x01, 0x01, 8, true}, {0x02, 0x02, 16, true}, {0x03, 0x03, 32, true}, {0x08, 0x08, 8, true},
    {0x09, 0x09, 16, true}, {0x0a, 0x0a, 32, true}, {0x10, 0x10, 16, true}, {0x20, 0x20, 32, true},
    // Normalised integers
    {0xc0, 0xc2, 8, true}, {0xc3, 0xc5, 16, true}, {0xc6, 0xc8, 8, true}, {0xc9, 0xcb, 16, true}, {0x50, 0x50, 32},
    // Block-compressed
    {0x91, 0x92, 4}, {0x93, 0x96, 8}, {0x97, 0x98, 4}, {0x99, 0x9e, 8},
    // Video
    {0x51, 0x51, 16}, {0x52, 0x52, 32}, {0x53, 0x53, 12}, {0x54, 0x54, 24}, {0x55, 0x55, 16}, {0x56, 0x56, 32},
    {0x57, 0x57, 24}, {0x58, 0x58, 48}, {0x59, 0x59, 12}, {0x5a, 0x5a, 24}, {0x5b, 0x5b, 16}, {0x5c, 0x5c, 32},
    {0x5d, 0x5d, 24}, {0x5e, 0x5e, 48}, {0x9f, 0xa1, 24}, {0xa2, 0xa2, 16}, {0xa3, 0xa4, 32}, {0xa5, 0xa5, 16},
    {0xa6, 0xa9, 32}, {0xb0, 0xb0, 12}, {0xb1, 0xb1, 64}, {0xb2, 0xb2, 24}, {0xb3, 0xb3, 48}, {0xb4, 0xb4, 24},
    {0xb5, 0xb5, 48},
};
// clang-format on

// 0 for an unknown format.
uint64_t elementBits(const CUDA_ARRAY3D_DESCRIPTOR& shape) {
  for (auto [first, last, bits, ofEachChannel] : kFormats) {
    if (shape.Format >= first && shape.Format <= last) return ofEachChannel ? bits * shape.NumChannels : bits;
  }
  return 0;
}

uint64_t elementCount(const CUDA_ARRAY3D_DESCRIPTOR& shape, unsigned levels) {
  const bool depthCountsLayers = shape.Flags & (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_CUBEMAP);
  const auto halved = [](uint64_t extent, unsigned times) { return std::max<uint64_t>(extent >> times, 1); };
  uint64_t count = 0;
  // The driver makes at least one level, and none after that of a single element.
  for (unsigned level = 0; level < std::max(levels, 1u); level++) {
    const uint64_t area = halved(shape.Width, level) * halved(shape.Height, level);
    const uint64_t depth = halved(shape.Depth, depthCountsLayers ? 0 : level);
    count += area * depth;
    if (area == 1 && (depthCountsLayers || depth == 1)) break;
  }
  return count;
}

}  // namespace

void onArrayCreated(const Call& call, const void* handle, const CUDA_ARRAY_DESCRIPTOR& shape) {
  onArrayCreated(call, handle, {shape.Width, shape.Height, 0, shape.Format, shape.NumChannels, 0});
}

// Written during a pause too, since nothing restates an array.
void onArrayCreated(const Call& call, const void* handle, const CUDA_ARRAY3D_DESCRIPTOR& shape, unsigned levels) {
  // These get their memory from cuMemMapArrayAsync.
  if (shape.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) return;
  const uint64_t size = (elementCount(shape, levels) * elementBits(shape) + 7) / 8;
  if (!size) return noteBlindSpot(BlindSpot::UnreadCall, "An array of an unknown format is missing from the peak.");
  const ContextInfo context = contextOf(call.context);
  const StackId stack = currentStack();
  Lock lock;
  Arrays& arrays = processState<Arrays>();
  arrays.live[handle] = {++arrays.count, context.owner()};
  records::arrayCreate(arrays.count, size, context.device, stack);
}

void onArrayDestroyed(const void* handle) {
  const StackId stack = currentStack();
  Lock lock;
  if (auto array = processState<Arrays>().live.extract(handle)) records::arrayDestroy(array.mapped().id, stack);
}

void destroyArraysOf(ContextId context, StackId stack) {
  auto& live = processState<Arrays>().live;
  for (auto next = live.begin(); next != live.end();) {
    const bool isOwn = next->second.context == context;
    if (isOwn) records::arrayDestroy(next->second.id, stack);
    next = isOwn ? live.erase(next) : std::next(next);
  }
}

}  // namespace memlane
