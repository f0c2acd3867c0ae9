#include "frameworks/torch/operators/tensors.h"

#include <iterator>

#include "frameworks/cupy/strides.h"
#include "frameworks/python/foreign.h"
#include "frameworks/torch/library.h"

namespace memlane::torch {
namespace {

const char* plainTensorType;
const char* undefinedTensorType;
int shapeOffset;
uint32_t listTag;

Span spanInElements(const abi::TensorShape& shape) {
  const bool isInline = shape.dimensions <= abi::kInlineDimensions;
  const int64_t* sizes = isInline ? shape.inlineSizesThenStrides : shape.sizesThenStrides;
  const int64_t* strides = sizes + (isInline ? abi::kInlineDimensions : shape.dimensions);
  return spanOf(sizes, strides, shape.dimensions, shape.elements, 1);
}

uint64_t elementSizeOf(const abi::TensorShape& shape) {
  return shape.scalarType < std::size(abi::kElementBytes) ? abi::kElementBytes[shape.scalarType] : 0;
}

bool appendTensor(const char* tensor, Mode mode, std::vector<TensorView>& views) {
  const char* type = fieldAt(tensor, 0);
  if (type != plainTensorType) return type == undefinedTensorType;
  const auto& shape = *reinterpret_cast<const abi::TensorShape*>(tensor + shapeOffset);
  if (shape.elements == 0) return true;
  const char* storage = fieldAt(tensor, abi::kTensorStorage);
  const auto data = storage ? fieldAt<Address>(storage, abi::kStorageData) : 0;
  const uint64_t elementSize = elementSizeOf(shape);
  if (!data || !elementSize) return false;
  const Span span = spanInElements(shape);
  const uint64_t start = shape.storageOffset * elementSize, size = span.length * elementSize;
  if (!size || start + size > fieldAt<uint64_t>(storage, abi::kStorageBytes)) return false;
  views.push_back({data + start, size, elementSize, span.gapless, mode, tensor});
  return true;
}

bool holdsNoMemory(uint32_t tag) {
  const int step = static_cast<int>(tag) - static_cast<int>(listTag);
  if (step < 0) return tag != abi::kStorageTag && step != abi::kTupleTagStep;
  return step == abi::kDeviceTagStep || step == abi::kStreamTagStep || step == abi::kGeneratorTagStep;
}

}  // namespace

bool isOnHost(const TensorView& view) {
  return fieldAt<abi::DataPtr>(fieldAt(view.tensor, abi::kTensorStorage), abi::kStorageData).device.type == abi::kCpu;
}

[[gnu::hot]] Place placeOf(const void* handle) {
  const char* tensor = fieldAt(handle, 0);
  const char* storage = fieldAt(tensor, 0) == plainTensorType ? fieldAt(tensor, abi::kTensorStorage) : nullptr;
  if (!storage) return Place::Unknown;
  const auto data = fieldAt<abi::DataPtr>(storage, abi::kStorageData);
  if (data.device.type != abi::kCpu) return Place::Device;
  const bool pinned = mayBePinned(reinterpret_cast<Address>(data.data), fieldAt<uint64_t>(storage, abi::kStorageBytes));
  return pinned ? Place::Unknown : Place::UnpinnedHost;
}

[[gnu::hot]] Storage storageOf(const char* tensor) {
  const char* storage =
      tensor && fieldAt(tensor, 0) == plainTensorType ? fieldAt(tensor, abi::kTensorStorage) : nullptr;
  if (!storage) return {};
  const auto& shape = *reinterpret_cast<const abi::TensorShape*>(tensor + shapeOffset);
  const uint64_t elementSize = elementSizeOf(shape);
  return {fieldAt<Address>(storage, abi::kStorageData), fieldAt<uint64_t>(storage, abi::kStorageBytes),
          elementSize ? shape.elements * elementSize : kUnknownSize};
}

bool prepareTensorReading() {
  if (!lookUp(plainTensorType, kC10, "_ZTVN3c1010TensorImplE")) return false;
  if (!lookUp(undefinedTensorType, kC10, "_ZTVN3c1019UndefinedTensorImplE")) return false;
  // An object points at its table's first slot.
  plainTensorType += abi::kTablePrefix * sizeof(void*);
  undefinedTensorType += abi::kTablePrefix * sizeof(void*);
  shapeOffset = abi::tensorShapeOffset(version());
  listTag = abi::listTag(version());
  return true;
}

bool appendTensors(const abi::IValue& value, Mode mode, std::vector<TensorView>& views) {
  if (value.tag == abi::kTensorTag) return appendTensor(value.payload, mode, views);
  if (value.tag != listTag) return holdsNoMemory(value.tag);
  const auto* end = fieldAt<const abi::IValue*>(value.payload, abi::kListElements + sizeof(void*));
  bool complete = true;
  for (auto* element = fieldAt<const abi::IValue*>(value.payload, abi::kListElements); element != end; ++element) {
    complete &= appendTensors(*element, mode, views);
  }
  return complete;
}

}  // namespace memlane::torch
