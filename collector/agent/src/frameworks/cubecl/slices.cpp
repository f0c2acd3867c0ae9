// What the crate in crate/ calls. A slice is a block, and the driver memory beneath it, a page, is a segment.
#include "core/recorder.h"
#include "core/shared_state.h"
#include "core/stacks/native_stack.h"

namespace memlane {
namespace {

struct CubeclPools {
  PoolId device = 0;
  PoolId pinned = 0;
};

PoolId poolOf(int device) {
  CubeclPools& pools = processState<CubeclPools>();
  PoolId& pool = device == kHost ? pools.pinned : pools.device;
  if (!pool) pool = declarePool(Allocator::Cubecl, device == kHost ? "CubeCL pinned" : "CubeCL", false);
  return pool;
}

}  // namespace

extern "C" {

MEMLANE_EXPORT StackId memlane_cubecl_stack() { return currentStack(); }

MEMLANE_EXPORT StackId memlane_cubecl_borrow_stack(StackId stack) { return borrowStack(stack); }

MEMLANE_EXPORT void memlane_cubecl_reserve(Address address, uint64_t requestedSize, uint64_t size) {
  const StackId stack = currentStack();
  DriverMemory page;
  if (!findDriverMemory(address, page)) return;
  Lock lock;
  const PoolId pool = poolOf(page.device);
  claimDriverMemory(address, size, pool, kNoStream);
  allocBlock({address, requestedSize, size, page.device, pool, kNoStream, stack});
}

MEMLANE_EXPORT void memlane_cubecl_release(Address address, StackId stack) {
  DriverMemory page;
  if (findDriverMemory(address, page)) freeBlock(address, page.device, true, stack);
}
}

}  // namespace memlane
