// A virtual range is given other pages while a queued kernel has yet to read it.
#include "driver_call.cuh"

static void mapPages(CUdeviceptr range, CUmemGenericAllocationHandle pages) {
  CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, 0}, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  DRIVER(cuMemMap)(range, BYTES, 0, pages, 0);
  DRIVER(cuMemSetAccess)(range, BYTES, &access, 1);
}

const char* runCase(bool good) {
  cudaStream_t compute = newStream(), loader = newStream();
  int* result = deviceInts();
  CUmemAllocationProp kind{};
  kind.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  kind.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  CUmemGenericAllocationHandle pages[2];
  for (auto& handle : pages) DRIVER(cuMemCreate)(&handle, BYTES, &kind, 0);
  CUdeviceptr range;
  DRIVER(cuMemAddressReserve)(&range, BYTES, 0, 0, 0);
  int* data = reinterpret_cast<int*>(range);
  mapPages(range, pages[0]);
  fill<<<N / 256, 256, 0, compute>>>(data, 1);
  cudaDeviceSynchronize();
  stall<<<1, 1, 0, compute>>>(4 * STALL);
  copy<<<N / 256, 256, 0, compute>>>(result, data);  // EARLIER
  if (good) cudaStreamSynchronize(compute);
  DRIVER(cuMemUnmap)(range, BYTES);  // LATER
  mapPages(range, pages[1]);
  fill<<<N / 256, 256, 0, loader>>>(data, 7);
  return holds(result, 1);
}
