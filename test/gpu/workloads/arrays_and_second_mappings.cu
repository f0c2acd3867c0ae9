// Takes memory that has no address, and addresses that take no memory. Prints the most that it held.
#include "../cases/driver_call.cuh"

const char* runCase(bool) {
  constexpr size_t kPiece = 64 << 20, kSide = 4096;
  cudaArray_t array;
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float2>();
  cudaMallocArray(&array, &format, kSide, kSide);

  CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE}};
  CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle physical;
  CUdeviceptr ring;
  DRIVER(cuMemCreate)(&physical, kPiece, &properties, 0);
  DRIVER(cuMemAddressReserve)(&ring, 2 * kPiece, 0, 0, 0);
  for (size_t offset : {size_t{0}, kPiece}) DRIVER(cuMemMap)(ring + offset, kPiece, 0, physical, 0);
  DRIVER(cuMemSetAccess)(ring, 2 * kPiece, &access, 1);
  DRIVER(cuMemRelease)(physical);
  cudaMemset(reinterpret_cast<void*>(ring), 0xff, kPiece);
  const char* outcome = holds(reinterpret_cast<int*>(ring + kPiece), -1);
  printf("held=%zu\n", kPiece + kSide * kSide * sizeof(float2));
  DRIVER(cuMemUnmap)(ring, 2 * kPiece);
  cudaFreeArray(array);
  return outcome;
}
