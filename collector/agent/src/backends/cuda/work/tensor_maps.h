// Tensor maps, the descriptors of TMA: what each describes, and which of a launch's words begin one.
#pragma once

#include "backends/cuda/subscriber/call.h"

namespace memlane {

struct TensorLayout {
  CUtensorMapDataType type;
  uint32_t rank;
  const void* base;
  const cuuint64_t* sizes;
  // In bytes, of every dimension but the first.
  const cuuint64_t* strides;
};

// From the arguments of any of the calls that encode a map.
template <class Parameters>
TensorLayout layoutOf(const Parameters& p) {
  return {p.tensorDataType, p.tensorRank, p.globalAddress, p.globalDim, p.globalStrides};
}

void onTensorMapEncoded(const CUtensorMap* map, const TensorLayout& layout);
// On entry and on exit.
void onTensorMapMoved(const Call& call, const CUtensorMap* map, const void* base);

// A struct word that begins a tensor map becomes a parameter, with the tensor's extent and a remark.
void remarkOnTensorMaps(Work& work);

}  // namespace memlane
