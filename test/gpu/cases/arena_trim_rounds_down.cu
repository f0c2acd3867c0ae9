// A virtual arena rounds its used size down when it trims, and unmaps a page that is still wanted.
#include "driver_call.cuh"

const char* runCase(bool good) {
  constexpr size_t PAGES = 3;
  cudaStream_t s = newStream();
  CUmemAllocationProp prop{};
  prop.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  prop.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  CUmemAccessDesc access{prop.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  size_t page;
  CUdeviceptr base;
  DRIVER(cuMemGetAllocationGranularity)(&page, &prop, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  DRIVER(cuMemAddressReserve)(&base, PAGES * page, 0, 0, 0);
  for (size_t i = 0; i < PAGES; i++) {
    CUmemGenericAllocationHandle handle;
    DRIVER(cuMemCreate)(&handle, page, &prop, 0);
    DRIVER(cuMemMap)(base + i * page, page, 0, handle, 0);
    DRIVER(cuMemRelease)(handle);
  }
  DRIVER(cuMemSetAccess)(base, PAGES * page, &access, 1);

  size_t used = page + 4096, kept = good ? (used + page - 1) / page : used / page;
  for (size_t i = kept; i < PAGES; i++) {
    DRIVER(cuMemUnmap)(base + i * page, page);  // EARLIER
  }
  int* lastRow = reinterpret_cast<int*>(base + used) - 256;
  cudaLaunchConfig_t config{dim3(1), dim3(256), 0, s};
  cudaLaunchKernelEx(&config, fill, lastRow, 1);  // LATER
  return holds(lastRow, 1);
}
