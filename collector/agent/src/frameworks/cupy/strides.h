// How much memory a strided array spans.
#pragma once

#include <algorithm>
#include <cstdint>

namespace memlane {

constexpr size_t kMaxDimensions = 64;

struct Span {
  // From the first element to the end of the last. 0 if the shape is not that of `elements`, or a stride is negative.
  uint64_t length;
  // Nothing within it lies outside the array.
  bool gapless;
};

// The strides, `elementLength` and the result share one unit.
inline Span spanOf(const int64_t* sizes, const int64_t* strides, size_t dimensions, uint64_t elements,
                   uint64_t elementLength) {
  if (dimensions > kMaxDimensions) return {};
  struct Axis {
    uint64_t stride, size;
    bool operator<(const Axis& other) const { return stride < other.stride; }
  } axes[kMaxDimensions];
  size_t count = 0;
  uint64_t product = 1;
  for (size_t i = dimensions; i-- > 0;) {
    if (sizes[i] <= 0 || strides[i] < 0) return {};
    product *= sizes[i];
    if (sizes[i] > 1 && strides[i] > 0)
      axes[count++] = {static_cast<uint64_t>(strides[i]), static_cast<uint64_t>(sizes[i])};
  }
  if (product != elements) return {};
  if (!std::is_sorted(axes, axes + count)) std::sort(axes, axes + count);
  Span span{elementLength, true};
  for (size_t i = 0; i < count; ++i) {
    span = {span.length + axes[i].stride * (axes[i].size - 1), span.gapless && axes[i].stride <= span.length};
  }
  return span;
}

}  // namespace memlane
