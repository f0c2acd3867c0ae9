// Stand-ins with the names of XLA's allocators. Like JAX's plugin, the library exports none of them.
#include <string>
#include <thread>

#include "scenario.h"

constexpr CUdeviceptr kFirstRegion = 0x7e0000000000;
constexpr size_t kRegionBytes = 1 << 20;

namespace tsl {

struct AllocationAttributes {
  bool retryOnFailure;
};

// Each region holds one block.
struct BFCAllocator {
  virtual std::string Name();
  virtual void* AllocateRaw(size_t alignment, size_t size, const AllocationAttributes& attributes);
  virtual void DeallocateRaw(void* block);
  virtual size_t AllocatedSize(const void* block) const;

  std::vector<void*> free;
  CUdeviceptr next = kFirstRegion;
};

std::string BFCAllocator::Name() { return "GPU_0_bfc"; }
void BFCAllocator::DeallocateRaw(void* block) { free.push_back(block); }
size_t BFCAllocator::AllocatedSize(const void*) const { return 1024; }

void* BFCAllocator::AllocateRaw(size_t, size_t size, const AllocationAttributes&) {
  if (size > kRegionBytes) return nullptr;
  if (free.empty()) free.push_back(pointer(allocate(next += kRegionBytes, kRegionBytes)));
  void* block = free.back();
  free.pop_back();
  return block;
}

}  // namespace tsl

namespace stream_executor {

struct GpuCudaMallocAsyncAllocator {
  void SetStreamAndPreallocateMemory(void* stream);

  void takeAndReturn(size_t size, CUstream stream) {
    CUdeviceptr address = kFirstRegion;
    CALL(cuMemAllocAsync, &address, size, stream);
    CALL(cuMemFreeAsync, address, stream);
  }
};

void GpuCudaMallocAsyncAllocator::SetStreamAndPreallocateMemory(void* stream) {
  takeAndReturn(kRegionBytes, static_cast<CUstream>(stream));
}

}  // namespace stream_executor

#define ENTRY extern "C" __attribute__((visibility("default"))) int

static tsl::BFCAllocator* volatile pool = new tsl::BFCAllocator();
static void* take(size_t size, bool mayFail = false) { return pool->AllocateRaw(256, size, {!mayFail}); }

ENTRY reusesAcrossStreams() {
  CUstream own = newStream(), other = newStream();
  void* block = take(1000);
  launch(fill, other, block);
  pool->DeallocateRaw(block);
  launch(fill, own, take(900));
  return 0;
}

ENTRY allocatesBesidePool() { return newStream(), take(1000), allocate(kFirstRegion), 0; }

ENTRY allocatesBeforeAnyStream() {
  void* early = take(1000);
  newStream();
  take(900);
  pool->DeallocateRaw(early);
  take(800);
  return 0;
}

ENTRY runsOut() { return newStream(), take(2 * kRegionBytes, true), take(3 * kRegionBytes), 0; }

ENTRY preallocates() {
  stream_executor::GpuCudaMallocAsyncAllocator allocator;
  CUstream stream = newStream();
  allocator.SetStreamAndPreallocateMemory(stream);
  allocator.takeAndReturn(2 * SIZE, newStream());
  return 0;
}

namespace xla {

struct Autotuner {
  std::thread Tune() const {
    return std::thread([] { launch(fill, nullptr, take(1000)); });
  }
};

}  // namespace xla

static void* compile(void*) {
  xla::Autotuner().Tune().join();
  std::thread([] { take(900); }).join();
  return nullptr;
}

static struct {
  size_t size = sizeof *this;
  size_t extensionsAndVersion[4] = {};
  void* (*functions[21])(void*) = {};
} api;

extern "C" __attribute__((visibility("default"))) void* GetPjrtApi() { return &api; }

ENTRY compiles() {
  api.functions[20] = compile;
  newStream();
  return api.functions[20](nullptr) != nullptr;
}
