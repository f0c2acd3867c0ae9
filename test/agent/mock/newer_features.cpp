// What CUDA 12.4 and later have added, and memory that is counted in its own way.
#include "../../../collector/agent/src/backends/cuda/subscriber/newer_calls.h"
#include "scenario.h"

#define CALL_NEWER(name, ...)              \
  do {                                     \
    name##_params parameters{__VA_ARGS__}; \
    mock::reportNewer(#name, &parameters); \
  } while (false)

SCENARIO(greenContexts) {
  allocate(A);
  const CUcontext primary = mock::state().context;
  auto green = reinterpret_cast<CUgreenCtx>(0x500);
  auto converted = reinterpret_cast<CUcontext>(0x600);
  CALL(cuGreenCtxCreate, &green, nullptr, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  CALL(cuCtxFromGreenCtx, &converted, green);
  mock::state().context = converted;
  allocate(B);
  launch(fill, nullptr, B);
  launch(fill, newStream(0), B);
  CALL(cuGreenCtxRecordEvent, green, event(1));
  mock::state().context = primary;
  CALL(cuGreenCtxDestroy, green);
  launch(fill, nullptr, B);
}

SCENARIO(sourceOrders) {
  allocate(A);
  allocate(B);
  CUstream stream = newStream();
  for (auto order : {CU_MEMCPY_SRC_ACCESS_ORDER_STREAM, CU_MEMCPY_SRC_ACCESS_ORDER_ANY}) {
    CUmemcpyAttributes attributes{order};
    CALL_NEWER(cuMemcpyWithAttributesAsync, B, A, 8, &attributes, stream);
  }
  CUDA_MEMCPY3D_BATCH_OP copy{};
  copy.src.type = copy.dst.type = CU_MEMCPY_OPERAND_TYPE_POINTER;
  copy.src.op.ptr.ptr = A;
  copy.dst.op.ptr.ptr = B;
  copy.extent = {4, 2, 2};
  copy.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL;
  CALL_NEWER(cuMemcpy3DWithAttributesAsync_ptsz, &copy, 0, stream);
}

SCENARIO(newerHostFunction) {
  CALL_NEWER(cuLaunchHostFunc_v2, newStream(), nullptr, nullptr, 0);
  for (auto& queued : mock::state().hostFunctions) queued();
}

SCENARIO(poolLocations) {
  constexpr auto kManaged = static_cast<CUmemAllocationType>(2);
  constexpr CUmemLocation kSecondDomainOfDevice1{static_cast<CUmemLocationType>(6), 0x101};
  const std::pair<CUmemAllocationType, CUmemLocation> kinds[] = {
      {kManaged, {}},
      {kManaged, {CU_MEM_LOCATION_TYPE_HOST}},
      {CU_MEM_ALLOCATION_TYPE_PINNED, {CU_MEM_LOCATION_TYPE_HOST}},
      {CU_MEM_ALLOCATION_TYPE_PINNED, kSecondDomainOfDevice1},
  };
  CUstream stream = newStream();
  CUdeviceptr address = PINNED;
  for (auto [type, location] : kinds) {
    const CUmemPoolProps properties{type, CU_MEM_HANDLE_TYPE_NONE, location};
    auto pool = reinterpret_cast<CUmemoryPool>(address += SIZE);
    CALL(cuMemPoolCreate, &pool, &properties);
    CALL(cuMemAllocFromPoolAsync, &address, SIZE, pool, stream);
    CALL(cuMemcpyAsync, address, address + 8, 8, stream);
  }
}

SCENARIO(arrays) {
  auto array = reinterpret_cast<CUarray>(0x700);
  auto levels = reinterpret_cast<CUmipmappedArray>(0x800);
  const CUDA_ARRAY_DESCRIPTOR plane{10, 20, CU_AD_FORMAT_HALF, 4};
  CALL(cuArrayCreate_v2, &array, &plane);
  CALL(cuArrayDestroy, array);
  const CUDA_ARRAY3D_DESCRIPTOR sparse{8, 8, 8, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_SPARSE};
  CALL(cuArray3DCreate_v2, &array, &sparse);
  const CUDA_ARRAY3D_DESCRIPTOR compressed{16, 16, 0, CU_AD_FORMAT_BC1_UNORM, 4, 0};
  CALL(cuArray3DCreate_v2, &array, &compressed);
  const CUDA_ARRAY3D_DESCRIPTOR layers{4, 4, 3, CU_AD_FORMAT_UNSIGNED_INT8, 1, CUDA_ARRAY3D_LAYERED};
  CALL(cuMipmappedArrayCreate, &levels, &layers, 99);
  mock::destroyContext();
}

SCENARIO(secondMappings) {
  const CUmemAllocationProp properties{};
  CUmemGenericAllocationHandle handle = 1;
  CALL(cuMemCreate, &handle, SIZE, &properties, 0);
  CALL(cuMemMap, A, SIZE, 0, handle, 0);
  CALL(cuMemUnmap, A, SIZE);
  CALL(cuMemMap, A, SIZE, 0, handle, 0);
  CALL(cuMemMap, B, SIZE, 0, handle, 0);
  CALL(cuMemImportFromShareableHandle, &handle, nullptr, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
  CALL(cuMemMap, C, SIZE, 0, handle, 0);
}
