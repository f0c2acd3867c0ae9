#include "frameworks/xla/bfc_pool.h"

#include <cstdio>
#include <new>
#include <unordered_map>

#include "core/library_class.h"
#include "core/pools.h"
#include "core/shared_state.h"

namespace memlane::xla {
namespace {

// The first field of tsl::AllocationAttributes, in TensorFlow's public headers.
struct AllocationAttributes {
  // False where the caller has a way to do without.
  bool retryOnFailure;
};

struct Methods {
  // Every other way to take or return a block calls these two.
  void* (*allocate)(void* allocator, size_t alignment, size_t size, const AllocationAttributes& attributes);
  void (*deallocate)(void* allocator, void* block);
  size_t (*allocatedSize)(const void* allocator, const void* block);
  std::string (*name)(void* allocator);
};

// Written before any hook can run.
Methods originals[kLibraryCount];
const LibraryClass* classes[kLibraryCount];

struct Bfc {
  const Methods* methods;
  void* object;
};

thread_local Bfc allocating{};

struct Pool {
  PoolId id = 0;
  int device = 0;
};

// Only those that have taken memory from the driver: the same class also pools pageable memory.
struct Pools : std::unordered_map<const void*, Pool> {};

Pool knownPool(const void* object) {
  Lock lock;
  const Pools& pools = processState<Pools>();
  const auto found = pools.find(object);
  return found == pools.end() ? Pool{} : found->second;
}

std::string nameOf(Bfc allocator) {
  if (!allocator.methods->name) return "BFC";
  // Never destroyed: its bytes come from the library's operator new, and the agent has its own.
  alignas(std::string) char storage[sizeof(std::string)];
  return *new (storage) std::string(allocator.methods->name(allocator.object));
}

Pool poolOn(int device, Bfc allocator) {
  // An allocator may take the place of another device's.
  if (const Pool pool = knownPool(allocator.object); pool.id && pool.device == device) return pool;
  const std::string name = nameOf(allocator);
  Lock lock;
  return processState<Pools>()[allocator.object] = {declarePool(Allocator::Bfc, name, false), device};
}

void reportBlock(Bfc allocator, const void* block, size_t requested) {
  const Pool pool = knownPool(allocator.object);
  if (!pool.id) return;
  const auto address = reinterpret_cast<Address>(block);
  const uint64_t size = allocator.methods->allocatedSize(allocator.object, block);
  const StackId stack = currentStack();
  Lock lock;
  // A region from before the hook may hold blocks that nobody reported, and so stays opaque.
  if (overlapsSegment(address, size)) allocBlock({address, requested, size, pool.device, pool.id, kNoStream, stack});
}

void reportFailure(Bfc allocator, size_t requested) {
  Pool pool = knownPool(allocator.object);
  // Before its first region, only its name tells whose memory it pools.
  if (!pool.id && std::sscanf(nameOf(allocator).c_str(), "GPU_%d_bfc", &pool.device) == 1) {
    pool = poolOn(pool.device, allocator);
  }
  if (pool.id) outOfMemory(pool.device, requested, kUnknownSize, pool.id, kNoStream, currentStack());
}

// A block is reported once it is taken and before it is returned, so that another thread's reuse cannot come first.
template <LibraryIndex kLibrary>
void* allocate(void* object, size_t alignment, size_t size, const AllocationAttributes& attributes) {
  const Bfc allocator = allocating = {&originals[kLibrary], object};
  void* block = allocator.methods->allocate(object, alignment, size, attributes);
  allocating = {};
  if (!isAttached()) return block;
  if (block) reportBlock(allocator, block, size);
  if (!block && size && attributes.retryOnFailure) reportFailure(allocator, size);
  return block;
}

template <LibraryIndex kLibrary>
void deallocate(void* object, void* block) {
  if (const Pool pool = isAttached() ? knownPool(object) : Pool{}; pool.id) {
    freeBlock(reinterpret_cast<Address>(block), pool.device, true, currentStack());
  }
  originals[kLibrary].deallocate(object, block);
}

constexpr Methods kHooks[kLibraryCount] = {{allocate<kJax>, deallocate<kJax>, nullptr, nullptr},
                                           {allocate<kTensorFlow>, deallocate<kTensorFlow>, nullptr, nullptr}};

}  // namespace

bool hookBfcPools(LibraryIndex index, const Module& library) {
  const auto* bfc = classes[index] = new LibraryClass(
      library, "3tsl12BFCAllocator", {"10tensorflow15GPUBFCAllocator", "10tensorflow27PluggableDeviceBFCAllocator"});
  Methods& original = originals[index];
  bfc->lookUp(original.name, "4NameB5cxx11Ev");
  // With frees hooked first, no block is seen to begin without being seen to end.
  return bfc->lookUp(original.allocate, "11AllocateRawEmmRKNS_20AllocationAttributesE") &&
         bfc->lookUp(original.deallocate, "13DeallocateRawEPv") &&
         bfc->lookUp(original.allocatedSize, "13AllocatedSizeEPKv") &&
         bfc->replace(original.deallocate, kHooks[index].deallocate) &&
         bfc->replace(original.allocate, kHooks[index].allocate);
}

PoolId growingBfcPool(int device) { return allocating.object ? poolOn(device, allocating).id : 0; }

bool isInBfcAllocator(LibraryIndex index, const std::vector<uintptr_t>& callers) {
  return classes[index]->isAmong(callers);
}

}  // namespace memlane::xla
