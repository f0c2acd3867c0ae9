#include <nvtx3/nvToolsExt.h>

#include "scenario.h"

SCENARIO(beforeCudaRanges) {
  nvtxRangePushA("outer");
  mock::initialise();
  allocate(A);
  nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t attributes{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  attributes.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  attributes.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  nvtxDomainRangePushEx(domain, &attributes);
  nvtxRangeId_t loose = nvtxRangeStartA("loose");
  nvtxRangePop();
  nvtxRangePop();
  nvtxRangeEnd(loose);
  nvtxDomainRangePop(domain);
}

#if __has_include(<nvtx3/nvToolsExtMem.h>)
#include <nvtx3/nvToolsExtMem.h>

static nvtxMemRegionRef_t take(nvtxMemHeapHandle_t heap, CUdeviceptr address, size_t size) {
  nvtxMemVirtualRangeDesc_t range{size, pointer(address)};
  nvtxMemRegionRef_t region{};
  nvtxMemRegionsRegisterBatch_t batch{
      NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, heap, 1, sizeof range, &range,
      &region.handle};
  nvtxMemRegionsRegister(nullptr, &batch);
  return region;
}

static void give(nvtxMemRegionRef_t region) {
  nvtxMemRegionsUnregisterBatch_t batch{NVTX_EXT_COMPATID_MEM, sizeof batch, NVTX_MEM_REGION_REF_TYPE_HANDLE, 1,
                                        sizeof region,         &region};
  nvtxMemRegionsUnregister(nullptr, &batch);
}

SCENARIO(nvtxHeaps) {
  nvtxMemVirtualRangeDesc_t range{SIZE, pointer(allocate(A))};
  nvtxMemHeapDesc_t description{
      NVTX_EXT_COMPATID_MEM,         sizeof description, 0,     NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
      NVTX_MEM_TYPE_VIRTUAL_ADDRESS, sizeof range,       &range};
  nvtxMemHeapHandle_t heap = nvtxMemHeapRegister(nvtxDomainCreateA("arena"), &description);
  give(take(heap, A, 16));
  take(heap, A, 32);
  range.size = 8;
  nvtxMemRegionsResizeBatch_t resize{NVTX_EXT_COMPATID_MEM, sizeof resize, NVTX_MEM_TYPE_VIRTUAL_ADDRESS, 1,
                                     sizeof range,          &range};
  nvtxMemRegionsResize(nullptr, &resize);
  nvtxMemHeapReset(nullptr, heap);
  nvtxMemHeapUnregister(nullptr, heap);

  give(take(NVTX_MEM_HEAP_HANDLE_PROCESS_WIDE, allocate(B) + 64, 64));
  CALL(cuMemFree_v2, B);
}
#endif
