#include "frameworks/cupy/cupy_arrays.h"

#include <cstdlib>
#include <functional>
#include <numeric>
#include <string_view>

#include "frameworks/cupy/strides.h"
#include "frameworks/python/foreign.h"

namespace memlane::python {
namespace {

constexpr uint32_t kHeaderBytes = 16, kBytesPerDimension = 16;

struct Array {
  uint64_t elements;
  size_t dimensions;
  int64_t shapeThenStrides[2 * kMaxDimensions];
};

bool couldBeArray(const KernelParameter& parameter) {
  return parameter.size >= kHeaderBytes && parameter.size % kBytesPerDimension == 0 &&
         parameter.size <= kHeaderBytes + kMaxDimensions * kBytesPerDimension;
}

// Users name their own kernels, so an array is told by a count that agrees with its shape.
bool readArray(const void* value, const KernelParameter& parameter, Array& array) {
  if (!couldBeArray(parameter)) return false;
  array.dimensions = (parameter.size - kHeaderBytes) / kBytesPerDimension;
  array.elements = fieldAt<uint64_t>(value, sizeof(Address));
  std::memcpy(array.shapeThenStrides, static_cast<const char*>(value) + kHeaderBytes, parameter.size - kHeaderBytes);
  const int64_t* shape = array.shapeThenStrides;
  return array.elements > 0 &&
         array.elements == std::accumulate(shape, shape + array.dimensions, uint64_t{1}, std::multiplies<uint64_t>());
}

// A ufunc is named as in cupy_add__float32_int_float32, with the type of each parameter but the last, its indexer.
// Empty for any other kernel, and for a ufunc with a mask.
std::string_view ufuncTypes(const Kernel& kernel) {
  const std::string_view name = kernel.name;
  const size_t split = name.rfind("__");
  if (name.rfind("cupy_", 0) != 0 || split == name.npos || name.find("where") != name.npos) return {};
  const std::string_view types = name.substr(split + 2);
  const size_t count = std::count(types.begin(), types.end(), '_') + 1;
  return count + 1 == kernel.parameters.size() ? types : std::string_view();
}

// Outputs come last.
size_t outputCount(std::string_view name) {
  const std::string_view ufunc = name.substr(0, name.rfind("__"));
  return ufunc == "cupy_modf" || ufunc == "cupy_frexp" || ufunc == "cupy_divmod" ? 2 : 1;
}

// 0 where the name gives no width.
uint64_t elementSize(std::string_view types, size_t index) {
  for (; index > 0; --index) types.remove_prefix(types.find('_') + 1);
  const std::string_view type = types.substr(0, types.find('_'));
  const size_t digits = type.find_first_of("123456789");
  return digits == type.npos ? type == "bool" : std::atoi(type.data() + digits) / 8;
}

}  // namespace

bool mayTakeCupyArrays(const Kernel& kernel) {
  const bool cLinkage = kernel.mangledName.rfind("_Z", 0) != 0;
  return cLinkage && std::any_of(kernel.parameters.begin(), kernel.parameters.end(), couldBeArray);
}

void refineCupyArrays(Work& work) {
  const Kernel& kernel = *work.kernel;
  const std::string_view types = ufuncTypes(kernel);
  auto access = work.accesses.begin();
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const KernelParameter& parameter = kernel.parameters[i];
    while (access != work.accesses.end() && access->offset < parameter.offset) ++access;
    if (access == work.accesses.end()) return;
    Array array;
    if (access->offset != parameter.offset || !readArray(work.arguments[i], parameter, array)) continue;
    access->evidence = Evidence::Parameter;
    if (types.empty() || i + 1 == kernel.parameters.size()) continue;
    access->mode = i + outputCount(kernel.name) + 1 >= kernel.parameters.size() ? Mode::Write : Mode::Read;
    const uint64_t size = elementSize(types, i);
    const int64_t* shape = array.shapeThenStrides;
    const Span span = size ? spanOf(shape, shape + array.dimensions, array.dimensions, array.elements, size) : Span{};
    if (span.length) access->size = span.length;
    access->dense = span.gapless;
  }
}

}  // namespace memlane::python
