#include "backends/cuda/footprints/watch_post.h"

#include <optional>
#include <unordered_map>

#include "backends/cuda/driver.h"
#include "backends/cuda/footprints/device_code.h"
#include "core/log/log.h"
#include "core/shared_state.h"

namespace memlane::footprints {
namespace {

struct Posts : std::unordered_map<CUcontext, std::optional<WatchPost>> {
  std::mutex mutex;
};

// On a stream of its own, which waits for none of the program's.
bool clear(CUdeviceptr memory, size_t bytes) {
  CUstream stream;
  if (!driver().cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING)) return false;
  const bool cleared = driver().cuMemsetD8Async(memory, 0, bytes, stream) && driver().cuStreamSynchronize(stream);
  driver().cuStreamDestroy(stream);
  return cleared;
}

std::optional<WatchPost> setUp() {
  const Driver& cuda = driver();
  WatchPost post;
  CUmodule module;
  CUdeviceptr memory;
  if (!cuda.cuModuleLoadData(&module, memlane_harvest_image) ||
      !cuda.cuModuleGetFunction(&post.harvester, module, "memlane_harvest") ||
      !cuda.cuMemAlloc(&memory, sizeof(Table) + kTableAlignment)) {
    return std::nullopt;
  }
  post.table = (memory + kTableAlignment - 1) / kTableAlignment * kTableAlignment;
  post.inbox = &Inbox::open();
  Ring* ring = &post.inbox->ring();
  if (clear(post.table, sizeof(Table)) && cuda.cuMemHostRegister(ring, sizeof *ring, CU_MEMHOSTREGISTER_DEVICEMAP) &&
      cuda.cuMemHostGetDevicePointer(&post.ring, ring, 0)) {
    return post;
  }
  cuda.cuMemFree(memory);
  return std::nullopt;
}

}  // namespace

bool WatchPost::harvest(CUstream stream, uint32_t firstTag, uint32_t tags) const {
  CUdeviceptr tableAddress = table, ringAddress = ring;
  void* arguments[] = {&tableAddress, &ringAddress, &firstTag, &tags};
  return driver().cuLaunchKernel(harvester, kHarvestBlocks, 1, 1, kHarvestThreads, 1, 1, 0, stream, arguments, nullptr);
}

const WatchPost* watchPostOf(CUcontext context) {
  Posts& posts = processState<Posts>();
  std::lock_guard guard(posts.mutex);
  auto [entry, isNew] = posts.try_emplace(context);
  if (isNew) {
    // Otherwise allocating would break a capture that is under way.
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver().cuThreadExchangeStreamCaptureMode(&mode);
    entry->second = setUp();
    driver().cuThreadExchangeStreamCaptureMode(&mode);
    if (!entry->second) warn("kernels are not watched: this GPU has no room for the table, or cannot load its code");
  }
  return entry->second ? &*entry->second : nullptr;
}

void forgetWatchPost(CUcontext context) {
  Posts& posts = processState<Posts>();
  std::lock_guard guard(posts.mutex);
  if (auto post = posts.extract(context); post && post.mapped()) post.mapped()->inbox->abandon();
}

}  // namespace memlane::footprints
