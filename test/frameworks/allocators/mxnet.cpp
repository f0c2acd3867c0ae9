// Stand-ins with the names of the storage managers of MXNet 1.x.
#include <cstdlib>
#include <stdexcept>

#include "scenario.h"

constexpr CUdeviceptr kBlock = 0x7e0000000000;

namespace mxnet {

struct Storage {
  struct Handle {
    CUdeviceptr address;
    size_t size;
    int rest[4];
  };
};

#define MANAGER(Name)                                                                       \
  struct Name {                                                                             \
    virtual void Alloc(Storage::Handle* handle) {                                           \
      if (handle->size > SIZE) throw std::runtime_error("out of memory");                   \
      handle->address = kept ? kept : allocate(kBlock);                                     \
    }                                                                                       \
    virtual void Free(Storage::Handle handle) { kept = handle.address; }                    \
    virtual void DirectFree(Storage::Handle handle) { CALL(cuMemFree_v2, handle.address); } \
    CUdeviceptr kept = 0;                                                                   \
  }

namespace storage {
MANAGER(GPUPooledStorageManager);
MANAGER(GPUPooledRoundedStorageManager);
}  // namespace storage

}  // namespace mxnet

auto* volatile manager = new mxnet::storage::GPUPooledStorageManager();
auto* volatile roundedManager = new mxnet::storage::GPUPooledRoundedStorageManager();

static mxnet::Storage::Handle take(size_t size) {
  mxnet::Storage::Handle handle{0, size, {}};
  manager->Alloc(&handle);
  return handle;
}

extern "C" int MXGetVersion(int* version) { return *version = atoi(getenv("RELEASE")), 0; }

extern "C" int reuses() {
  newStream();
  manager->Free(take(1000));
  manager->DirectFree(take(900));
  try {
    take(2 * SIZE);
  } catch (const std::runtime_error&) {
    allocate(kBlock, 2 * SIZE);
  }
  return 0;
}
