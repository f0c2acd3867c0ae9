// The pinned allocator has no callback, so its allocate() and the deleter of what it returns are wrapped.
// The moment of reuse is out of sight, but the event queries that lead to it reach the driver.
#include <atomic>
#include <mutex>
#include <unordered_map>

#include "core/recorder.h"
#include "core/shared_state.h"
#include "frameworks/python/foreign.h"
#include "frameworks/torch/abi.h"
#include "frameworks/torch/kernels/capture.h"
#include "frameworks/torch/library.h"
#include "frameworks/torch/memory/allocators.h"
#include "frameworks/torch/operators/operators.h"
#include "frameworks/torch/virtual_methods.h"

namespace memlane::torch {
namespace {

abi::DataPtr (*originalAllocate)(void* allocator, size_t size);
std::atomic<void (*)(void*)> originalDeleter{nullptr};

struct LiveBlocks {
  std::mutex mutex;
  std::unordered_map<void*, Address> byContext;
};

LiveBlocks& live() { return processState<LiveBlocks>(); }

// The context is an at::HostBlock, which begins with a mutex, the size and the address.
uint64_t roundedSize(const abi::DataPtr& block, uint64_t requested) {
  const auto size = fieldAt<uint64_t>(block.context, sizeof(std::mutex));
  const bool asExpected = fieldAt<void*>(block.context, sizeof(std::mutex) + sizeof size) == block.data;
  return asExpected && size >= requested ? size : kUnknownSize;
}

// A block handed out during a capture is kept for the graph's replays.
PoolId pinnedPool() {
  if (isCapturing()) {
    static const PoolId graphs = declarePool(Allocator::PyTorchPinned, "pinned, for graphs", true);
    return graphs;
  }
  static const PoolId pool = declarePool(Allocator::PyTorchPinned, "pinned", false);
  return pool;
}

[[gnu::noinline]] void reportAllocation(const abi::DataPtr& block, uint64_t requested) {
  const auto address = reinterpret_cast<Address>(block.data);
  const PoolId pool = pinnedPool();
  claimDriverMemory(address, requested, pool, kNoStream);
  allocBlock({address, requested, roundedSize(block, requested), kHost, pool, kNoStream, allocationStack()});
  const std::lock_guard lock(live().mutex);
  live().byContext[block.context] = address;
}

[[gnu::noinline]] void reportFree(void* context) {
  std::unique_lock lock(live().mutex);
  const auto block = live().byContext.extract(context);
  lock.unlock();
  if (block) freeBlock(block.mapped(), kHost, true, allocationStack());
}

void deleteBlock(void* context) {
  // First, so that another thread's reuse cannot come earlier in the log.
  if (isAttached()) reportFree(context);
  originalDeleter.load()(context);
}

abi::DataPtr allocate(void* allocator, size_t size) {
  abi::DataPtr block = originalAllocate(allocator, size);
  if (!block.data || !block.context || !isAttached()) return block;
  void (*deleter)(void*) = nullptr;
  if (!originalDeleter.compare_exchange_strong(deleter, block.deleter) && deleter != block.deleter) return block;
  reportAllocation(block, size);
  block.deleter = deleteBlock;
  return block;
}

void* findAllocator() {
  void* (*byDeviceType)(int8_t);
  if (lookUp(byDeviceType, kTorchCpu, "_ZN2at16getHostAllocatorEN3c1010DeviceTypeE")) return byDeviceType(abi::kCuda);
  void* (*before28)();
  return lookUp(before28, kTorchCuda, "_ZN2at4cuda23getCachingHostAllocatorEv") ? before28() : nullptr;
}

}  // namespace

void hookPinnedAllocator() {
  static std::atomic<bool> hooked{false};
  void* allocator = findAllocator();
  if (!allocator || !abi::isVerified(version()) || hooked.exchange(true)) return;
  VirtualMethods(allocator).replace(abi::kAllocateSlot, &allocate, originalAllocate);
}

}  // namespace memlane::torch
