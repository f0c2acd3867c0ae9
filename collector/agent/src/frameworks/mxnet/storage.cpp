#include "frameworks/mxnet/storage.h"

#include <algorithm>
#include <atomic>
#include <map>

#include "core/exports.h"
#include "core/library_class.h"
#include "core/pools.h"
#include "core/shared_state.h"
#include "core/stacks/native_stack.h"

namespace memlane::mxnet {
namespace {

// mxnet::Storage::Handle of 1.0 to 1.9, in the public mxnet/storage.h. That of 2.0 begins alike.
struct Handle {
  Address address;
  uint64_t size;
  int32_t context[2];
  int32_t sharedMemory[2];
};

// A freed handle is passed by value. In 2.0 it has a destructor, and so its address is passed.
struct Release1 {
  static constexpr std::string_view kManagers[] = {"5mxnet7storage23GPUPooledStorageManager",
                                                   "5mxnet7storage30GPUPooledRoundedStorageManager"};
  static constexpr std::string_view kAlloc = "5AllocEPNS_7Storage6HandleE";
  using Freed = Handle;
};

struct Release2 {
  static constexpr std::string_view kManagers[] = {
      "5mxnet7storage20PooledStorageManagerINS0_13RoundMultipleENS0_21UnorderedMapContainerEE",
      "5mxnet7storage20PooledStorageManagerINS0_11RoundPower2ENS0_15VectorContainerEE"};
  static constexpr std::string_view kAlloc = "5AllocEPNS_7Storage6HandleEb";
  using Freed = const Handle&;
};

// For MXNET_GPU_MEM_POOL_TYPE's Naive and Round.
std::atomic<const LibraryClass*> managers[2];
// Stays set if Alloc throws.
thread_local bool isAllocating = false;

struct PoolsByDevice : std::map<int, PoolId> {};

PoolId poolOn(int device) {
  Lock lock;
  PoolId& pool = processState<PoolsByDevice>()[device];
  if (!pool) pool = declarePool(Allocator::Other, device == kHost ? "MXNet pinned storage" : "MXNet storage", false);
  return pool;
}

// False for pageable memory, which 2.0 pools by the same class, and for memory from before the hook.
bool findPooledMemory(Address address, DriverMemory& memory) {
  if (!findDriverMemory(address, memory)) return false;
  Lock lock;
  return overlapsSegment(address, 1);
}

void reportBlock(const Handle& handle) {
  if (DriverMemory memory; findPooledMemory(handle.address, memory)) {
    allocBlock(
        {handle.address, handle.size, memory.size, memory.device, poolOn(memory.device), kNoStream, currentStack()});
  }
}

void reportFree(const Handle& handle) {
  if (DriverMemory memory; findPooledMemory(handle.address, memory)) {
    freeBlock(handle.address, memory.device, true, currentStack());
  }
}

// MXNet's exceptions pass through these, so they hold nothing with a destructor.
template <class Release, size_t kManager>
struct Hooks {
  // Only 2.0 has the last parameter.
  static inline void (*originalAlloc)(void* manager, Handle* handle, bool mayFail);
  static inline void (*originalFree)(void* manager, typename Release::Freed handle);
  static inline void (*originalDirectFree)(void* manager, typename Release::Freed handle);

  static void alloc(void* manager, Handle* handle, bool mayFail) {
    isAllocating = true;
    originalAlloc(manager, handle, mayFail);
    isAllocating = false;
    reportBlock(*handle);
  }

  template <auto* kOriginal>
  static void free(void* manager, typename Release::Freed handle) {
    reportFree(handle);
    (*kOriginal)(manager, handle);
  }

  static bool install(const Module& library) {
    const auto* manager = new LibraryClass(library, Release::kManagers[kManager]);
    managers[kManager] = manager;
    return manager->lookUp(originalAlloc, Release::kAlloc) &&
           manager->lookUp(originalFree, "4FreeENS_7Storage6HandleE") &&
           manager->lookUp(originalDirectFree, "10DirectFreeENS_7Storage6HandleE") &&
           manager->replace(originalFree, free<&originalFree>) &&
           manager->replace(originalDirectFree, free<&originalDirectFree>) && manager->replace(originalAlloc, alloc);
  }
};

template <class Release>
bool install(const Module& library) {
  return Hooks<Release, 0>::install(library) && Hooks<Release, 1>::install(library);
}

// 10901 for 1.9.1; 0 when it cannot be told.
int versionOf(const Module& library) {
  const auto getVersion = reinterpret_cast<int (*)(int*)>(findExport(library.path.c_str(), "MXGetVersion"));
  int version = 0;
  return getVersion && getVersion(&version) == 0 ? version : 0;
}

}  // namespace

bool hookStorage(const Module& library) {
  const int version = versionOf(library), major = version / 10000, minor = version / 100 % 100;
  if (version) {
    noteVersion("MXNet", std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(version % 100));
  }
  // A vendor's build of 1.x may have taken on the handle of 2.0.
  const bool hasDestructor = findExport(library.path.c_str(), "_ZN5mxnet7Storage6HandleD2Ev");
  if (major == 1 && !hasDestructor) return install<Release1>(library);
  return major == 2 && minor == 0 && hasDestructor && install<Release2>(library);
}

PoolId growingPool(int device) { return isAllocating && isInManager(nativeCallers()) ? poolOn(device) : 0; }

bool isInManager(const std::vector<uintptr_t>& callers) {
  return std::any_of(std::begin(managers), std::end(managers),
                     [&](const LibraryClass* manager) { return manager && manager->isAmong(callers); });
}

}  // namespace memlane::mxnet
