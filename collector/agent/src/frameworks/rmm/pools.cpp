// RMM offers only adaptors, which a program must install. But its inline pool calls librmm for each block, and those
// calls are interposed here. Their symbols name the release, so a release that is not listed is never touched.
#include "frameworks/rmm/pools.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <string>
#include <utility>

#include "core/recorder.h"
#include "core/shared_state.h"
#include "core/stacks/modules.h"
#include "core/stacks/native_stack.h"

namespace memlane::rmm {

// As RMM passes and returns them.
struct Piece {
  Address address;
  uint64_t size;
  bool isHead;
};
struct FixedPiece {
  Address address;
};
template <class Part>
struct Split {
  Part taken, rest;
};
// Its destructor makes it travel by a hidden pointer, as RMM's list does, whatever that holds.
struct FreeList {
  ~FreeList();
};

namespace {

constexpr uint64_t kAlignment = 256;

struct RmmPools {
  PoolId device = 0;
  PoolId pinned = 0;
};

PoolId poolOf(int device) {
  Lock lock;
  RmmPools& pools = processState<RmmPools>();
  PoolId& pool = device == kHost ? pools.pinned : pools.device;
  if (!pool) pool = declarePool(Allocator::Rmm, device == kHost ? "RMM pinned" : "RMM", false);
  return pool;
}

// Where this thread's last call for upstream memory returns to. An exception may have ended that call unseen.
thread_local void* growingFor = nullptr;

// What one resource hands to another is carved up again, and so is no block of the program's.
bool isForAnotherResource() {
  const auto caller = reinterpret_cast<uintptr_t>(std::exchange(growingFor, nullptr));
  if (!caller) return false;
  const std::vector<uintptr_t> callers = nativeCallers();
  return std::find(callers.begin(), callers.end(), caller) != callers.end();
}

void onGrown(const Piece& piece) {
  growingFor = nullptr;
  DriverMemory memory;
  if (!findDriverMemory(piece.address, memory)) return;
  claimDriverMemory(piece.address, piece.size, poolOf(memory.device), kNoStream);
}

// A pool has rounded the request by now, and passes no stream.
void onAllocated(Address address, uint64_t size) {
  DriverMemory memory;
  if (!findDriverMemory(address, memory) || isForAnotherResource()) return;
  const PoolId pool = poolOf(memory.device);
  claimDriverMemory(address, size, pool, kNoStream);
  allocBlock({address, kUnknownSize, size, memory.device, pool, kNoStream, currentStack()});
}

void onFreed(Address address) {
  DriverMemory memory;
  if (findDriverMemory(address, memory)) freeBlock(address, memory.device, true, currentStack());
}

// Python loads librmm locally, out of reach of RTLD_NEXT. The handle is kept, so that it is never unloaded.
void* findInRmm(const char* symbol) {
  void* found = dlsym(RTLD_NEXT, symbol);
  const void* agents = dlsym(RTLD_DEFAULT, symbol);
  for (const std::string& path : loadedModulePaths()) {
    if (found) break;
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (void* defined = library ? dlsym(library, symbol) : nullptr; defined != agents) found = defined;
    if (library && !found) dlclose(library);
  }
  dlerror();
  return found;
}

}  // namespace

#define RMM_ORIGINAL(Function, symbol)                  \
  [] {                                                  \
    static std::atomic<void*> original{nullptr};        \
    if (!original.load()) original = findInRmm(symbol); \
    return reinterpret_cast<Function>(original.load()); \
  }()

#define RMM_POOL(prefix, method) "_ZN3rmm" prefix "2mr6detail25pool_memory_resource_impl" method
#define RMM_FIXED(prefix, method) "_ZN3rmm" prefix "2mr6detail31fixed_size_memory_resource_impl" method
#define RMM_ARENA(prefix, method) "_ZN3rmm" prefix "2mr6detail26arena_memory_resource_impl" method
#define RMM_BLOCK_SIZE(prefix) "_ZNK3rmm" prefix "2mr6detail31fixed_size_memory_resource_impl14get_block_sizeEv"

// RMM's exceptions pass through the interposers, so none holds anything with a destructor across its call.
#define RMM_INTERPOSE(Result, name, symbol, parameters, ...)     \
  MEMLANE_EXPORT Result name parameters __asm__(symbol);         \
  Result name parameters {                                       \
    const auto original = RMM_ORIGINAL(decltype(&name), symbol); \
    __VA_ARGS__                                                  \
  }

// The mangled names of: the release's namespace, `rmm::mr::detail` as an argument's scope, and its type of stream.
#define RMM_RELEASES(X)                                             \
  X(release_26_06, "", "NS1_", "NS_16cuda_stream_viewE")            \
  X(release_26_08, "9_RMM_26_8", "NS2_", "NS0_16cuda_stream_viewE") \
  X(release_26_10, "10_RMM_26_10", "NS2_", "N4cuda3__410stream_refE")

// clang-format off
#define RMM_INTERPOSERS(release, prefix, detail, stream)                                                              \
  namespace release {                                                                                                 \
  RMM_INTERPOSE(Piece, grow, RMM_POOL(prefix, "19block_from_upstreamEm" stream),                                      \
                (void* pool, uint64_t size, void* queue),                                                             \
    growingFor = __builtin_return_address(0);                                                                         \
    const Piece piece = original(pool, size, queue);                                                                  \
    onGrown(piece);                                                                                                   \
    return piece;)                                                                                                    \
  RMM_INTERPOSE(Split<Piece>, take, RMM_POOL(prefix, "19allocate_from_blockERK" detail "5blockEm"),                   \
                (void* pool, const Piece& piece, uint64_t size),                                                      \
    onAllocated(piece.address, size);                                                                                 \
    return original(pool, piece, size);)                                                                              \
  RMM_INTERPOSE(Piece, give, RMM_POOL(prefix, "10free_blockEPvm"), (void* pool, Address address, uint64_t size),      \
    onFreed(address);                                                                                                 \
    return original(pool, address, size);)                                                                            \
  RMM_INTERPOSE(FreeList, growFixed, RMM_FIXED(prefix, "20blocks_from_upstreamE" stream), (void* pool, void* queue),  \
    growingFor = __builtin_return_address(0);                                                                         \
    return original(pool, queue);)                                                                                    \
  RMM_INTERPOSE(Split<FixedPiece>, takeFixed, RMM_FIXED(prefix, "19allocate_from_blockERK" detail "10block_baseEm"),  \
                (void* pool, const FixedPiece& piece, uint64_t size),                                                 \
    onAllocated(piece.address, RMM_ORIGINAL(uint64_t (*)(void*), RMM_BLOCK_SIZE(prefix))(pool));                      \
    return original(pool, piece, size);)                                                                              \
  RMM_INTERPOSE(FixedPiece, giveFixed, RMM_FIXED(prefix, "10free_blockEPvm"),                                         \
                (void* pool, Address address, uint64_t size),                                                         \
    onFreed(address);                                                                                                 \
    return original(pool, address, size);)                                                                            \
  RMM_INTERPOSE(Address, takeFromArena, RMM_ARENA(prefix, "8allocateEN4cuda3__410stream_refEmm"),                     \
                (void* arena, void* queue, uint64_t size, uint64_t alignment),                                        \
    const Address address = original(arena, queue, size, alignment);                                                  \
    onAllocated(address, (size + kAlignment - 1) / kAlignment * kAlignment);                                          \
    return address;)                                                                                                  \
  RMM_INTERPOSE(void, giveToArena, RMM_ARENA(prefix, "10deallocateEN4cuda3__410stream_refEPvmm"),                     \
                (void* arena, void* queue, Address address, uint64_t size, uint64_t alignment),                       \
    onFreed(address);                                                                                                 \
    original(arena, queue, address, size, alignment);)                                                                \
  }
// clang-format on

RMM_RELEASES(RMM_INTERPOSERS)

bool showsBlocks(std::string_view path) {
  void* library = contains(path, "/librmm.so") ? dlopen(std::string(path).c_str(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (!library) return false;
  const auto isInterposed = [&](const char* symbol) {
    const void *own = dlsym(library, symbol), *called = dlsym(RTLD_DEFAULT, symbol);
    return own && called && contains(moduleHolding(reinterpret_cast<uintptr_t>(called)).path, "/libmemlane.");
  };
#define RMM_IS_INTERPOSED(release, prefix, ...) isInterposed(RMM_POOL(prefix, "10free_blockEPvm")) ||
  const bool isHooked = RMM_RELEASES(RMM_IS_INTERPOSED) false;
  dlclose(library);
  dlerror();
  return isHooked;
}

}  // namespace memlane::rmm
