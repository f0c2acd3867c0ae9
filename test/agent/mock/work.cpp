#include "scenario.h"

SCENARIO(accesses) {
  allocate(A);
  allocate(B);
  allocate(C);
  struct Options {
    long count;
    CUdeviceptr buffer;
  };
  // void mix<int>(int*, int const*, unsigned long, Options)
  mock::Kernel mix{"_Z3mixIiEvPT_PKS0_m7Options", {8, 8, 8, 16}, true};
  launch(mix, nullptr, A, B + 8, C, Options{7, C + 16});

  mock::Kernel plain{"f", {4, 8, 8, 8}};
  CUdeviceptr buffer[] = {1, A, A, 0x1234};
  size_t size = sizeof buffer;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, buffer, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  CUlaunchConfig config{};
  CALL(cuLaunchKernelEx, &config, function(plain), nullptr, extra);
  CALL_DOING(fails, cuLaunchKernelEx, &config, function(plain), nullptr, extra);

  CALL(cuModuleUnload, nullptr);
  plain = {"recycled", {8}};
  launch(plain, nullptr, B);
}

SCENARIO(releasedAddresses) {
  allocate(A);
  allocate(B);
  CALL(cuMemFree_v2, A);
  CALL(cuMemFree_v2, B);
  mock::state().moduleVariable = B;
  launch(fill, nullptr, A);
  launch(fill, nullptr, B);
}

SCENARIO(hostWaits) {
  static char pageable[SIZE];
  void* pinned = pointer(PINNED);
  allocate(A);
  allocate(B);
  CALL(cuMemHostAlloc, &pinned, 2 * SIZE, 0);
  CUstream stream = newStream();
  CUdeviceptr heap = reinterpret_cast<CUdeviceptr>(pageable);
  const std::pair<CUdeviceptr, CUdeviceptr> transfers[] = {{A, heap},   {A, PINNED}, {heap, A},
                                                           {PINNED, A}, {B, A},      {PINNED + SIZE, PINNED}};
  for (auto [to, from] : transfers) CALL(cuMemcpy, to, from, 16);
  for (auto [to, from] : transfers) CALL(cuMemcpyAsync, to, from, 16, stream);
  CALL(cuMemsetD32_v2, A, 0, 4);
  CALL(cuMemsetD32_v2, PINNED, 0, 4);
}

SCENARIO(stridedCopies) {
  allocate(A);
  allocate(B);
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.srcDevice = A;
  copy.srcPitch = 8;
  copy.dstDevice = B;
  copy.dstPitch = 32;
  copy.dstXInBytes = 4;
  copy.dstY = 1;
  copy.WidthInBytes = 8;
  copy.Height = 2;
  CALL(cuMemcpy2D_v2, &copy);
  CALL(cuMemsetD2D16_v2, A, 32, 0, 4, 100);
}

SCENARIO(nativeStacks) {
  allocate(A);
  for (int i = 0; i < 3; i++) {
    // A frame of changing size must not lead the cached walk astray.
    *static_cast<volatile char*>(alloca(1 + 64 * i)) = 0;
    for (int repeat = 0; repeat < 2; repeat++) {
      launch(fill, nullptr, A);  // first
      launch(fill, nullptr, A);  // second
    }
  }
}

// Two lists of 64 slots, of which this launch uses the first of each.
SCENARIO(tensorLists) {
  for (CUdeviceptr address : {A, B, C}) allocate(address);
  struct {
    CUdeviceptr addresses[2][64] = {{A, C}, {B, C}};
    int64_t sizes[64] = {4, 4};
    uint8_t blockToTensor[320] = {0, 1};
    int blockToChunk[320] = {};
    int firstTensor = 0;
  } lists;
  static mock::Kernel kernel{"void at::native::multi_tensor_apply_kernel<at::native::TensorListMetadata<2>, F>(M, F)",
                             {sizeof lists, 8}};
  launch(kernel, nullptr, lists, C + 8);
}

SCENARIO(dependentLaunches) {
  CUdeviceptr address = allocate(A);
  void* values[] = {&address};
  CUlaunchAttribute attribute{CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
  CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, nullptr, &attribute, 1};
  for (int allowed : {1, 0}) {
    attribute.value.programmaticStreamSerializationAllowed = allowed;
    CALL(cuLaunchKernelEx, &config, function(fill), values, nullptr);
  }
}

// A word of a struct is never asked about, so of the two accesses at one address only one gets a remark.
SCENARIO(remarkedDuplicates) {
  CALL(cuMemFree_v2, allocate(A));
  mock::state().moduleVariable = A;
  struct Pair {
    CUdeviceptr pointer, other;
  };
  mock::Kernel first{"first", {8, 16}}, last{"last", {16, 8}};
  launch(first, nullptr, A, Pair{A, 0});
  launch(last, nullptr, Pair{A, 0}, A);
}

template <int Depth>
static void launchUnread() {
  CALL(cuLaunch, function(fill));
  if constexpr (Depth > 1) launchUnread<Depth - 1>();
}

SCENARIO(unreadCalls) {
  allocate(A);
  for (int i = 0; i < 3; i++) launchUnread<2>();
  CALL(cuLaunchGrid, function(fill), 1, 1);
  if (getenv("MANY_SITES")) launchUnread<80>();
}
