// Addresses that reach a kernel in a tensor map or a table.
#include "scenario.h"

namespace {

// Like the driver's, it begins with the base.
CUtensorMap encode(CUdeviceptr base, cuuint64_t rows) {
  CUtensorMap map{{base, 1 << 21, rows}};
  const cuuint64_t sizes[] = {8, rows}, strides[] = {64};
  CALL(cuTensorMapEncodeTiled, &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, pointer(base), sizes, strides);
  return map;
}

mock::Kernel takesMap{"takes_map", {sizeof(CUtensorMap)}};

}  // namespace

SCENARIO(tensorMaps) {
  for (CUdeviceptr address : {A, B, C}) allocate(address);
  CUtensorMap map = encode(A, 4);
  launch(takesMap, nullptr, map);

  struct Options {
    CUdeviceptr plain, again;
    CUtensorMap maps[2];
  };
  mock::Kernel takesOptions{"takes_options", {sizeof(Options)}};
  launch(takesOptions, nullptr, Options{C, B, {encode(B, 2), encode(B, 3)}});

  map.opaque[1] = 0;
  launch(takesMap, nullptr, map);

  const auto replace = [&] {
    map.opaque[0] = C;
    return CUDA_SUCCESS;
  };
  CALL_DOING(replace, cuTensorMapReplaceAddress, &map, pointer(C));
  launch(takesMap, nullptr, map);

  map.opaque[5] = 1;
  launch(takesMap, nullptr, map);
}

SCENARIO(manyTensorMaps) {
  for (CUdeviceptr address : {A, B, C}) allocate(address);
  const CUtensorMap used = encode(A, 1), idle = encode(B, 1);
  for (cuuint64_t rows = 1; rows <= 12000; rows++) {
    encode(C, rows);
    if (rows % 4000 == 0) launch(takesMap, nullptr, used);
  }
  launch(takesMap, nullptr, idle);
}

SCENARIO(pointerTables) {
  for (CUdeviceptr address : {A, B, C}) allocate(address);
  const CUdeviceptr table[] = {B, 0, C + 8, B}, withCount[] = {B, 2}, withStranger[] = {B, C + 2 * SIZE};
  void* pinned = pointer(PINNED);
  CALL(cuMemHostAlloc, &pinned, SIZE, 0);
  *static_cast<CUdeviceptr*>(pinned) = C;
  static CUdeviceptr large[8193] = {B};
  CALL(cuMemcpyHtoD_v2, A, table, sizeof table);
  CALL(cuMemcpyAsync, A, PINNED, 16, nullptr);
  CALL(cuMemcpyHtoD_v2, A, withCount, sizeof withCount);
  CALL(cuMemcpyHtoD_v2, A, withStranger, sizeof withStranger);
  CALL(cuMemcpyHtoD_v2, A, table, 12);
  CALL(cuMemcpyHtoD_v2, A, large, sizeof large);
  CALL(cuMemcpyDtoD_v2, A, B, 16);
}
