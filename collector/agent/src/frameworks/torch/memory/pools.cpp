#include "frameworks/torch/memory/pools.h"

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "core/shared_state.h"
#include "frameworks/torch/kernels/capture.h"

namespace memlane::torch {
namespace {

using Pair = std::pair<uint64_t, uint64_t>;

struct PrivatePool {
  PoolId id = 0;
  bool graphPrivate = true;
};

struct Pools {
  std::mutex mutex;
  std::map<Pair, PrivatePool> byMempool;
  // By address and size, for inferPool.
  std::set<Pair> capturedMemory;
};

Pools& pools() { return processState<Pools>(); }

std::atomic<bool> everCaptured{false};

[[gnu::hot]] PoolId defaultPool() {
  static const PoolId pool = declarePool(Allocator::PyTorch, "default", false);
  return pool;
}

[[gnu::noinline]] PoolId privatePool(abi::MempoolId mempool) {
  const std::lock_guard lock(pools().mutex);
  PrivatePool& pool = pools().byMempool[{mempool.graph, mempool.handle}];
  if (!pool.id) {
    const std::string id = " (" + std::to_string(mempool.graph) + ", " + std::to_string(mempool.handle) + ")";
    pool.id = declarePool(Allocator::PyTorch, (pool.graphPrivate ? "graph pool" : "MemPool") + id, pool.graphPrivate);
  }
  return pool.id;
}

[[gnu::noinline]] void setGraphPrivate(abi::MempoolId mempool, bool graphPrivate) {
  const std::lock_guard lock(pools().mutex);
  PrivatePool& pool = pools().byMempool[{mempool.graph, mempool.handle}];
  if (pool.graphPrivate != graphPrivate) pool = {0, graphPrivate};
}

}  // namespace

PoolId poolOf(abi::MempoolId mempool) {
  return MEMLANE_RARELY(mempool.graph || mempool.handle) ? privatePool(mempool) : defaultPool();
}

PoolId inferPool(Address address, const void* stream) {
  DriverMemory memory;
  if (!everCaptured || !findDriverMemory(address, memory)) return defaultPool();
  const std::lock_guard lock(pools().mutex);
  if (isCapturing() && stream) pools().capturedMemory.insert({memory.address, memory.size});
  if (!pools().capturedMemory.count({memory.address, memory.size})) return defaultPool();
  static const PoolId graphs = declarePool(Allocator::PyTorch, "graph pools", true);
  return graphs;
}

void markUserPool(abi::MempoolId mempool) { setGraphPrivate(mempool, false); }

void markGraphPool(abi::MempoolId mempool) {
  setGraphPrivate(mempool, true);
  everCaptured = true;
}

}  // namespace memlane::torch
