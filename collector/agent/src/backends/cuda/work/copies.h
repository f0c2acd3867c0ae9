// Copies and memsets: their exact extents, and what the host waits for.
#pragma once

#include <optional>

#include "backends/cuda/work/work.h"

namespace memlane {

// One end of a copy.
struct Side {
  CUmemorytype type;
  Address address = 0;
  uint64_t pitch = 0;
  uint64_t rowsPerLayer = 0;
};

inline Side onDevice(Address address) { return {CU_MEMORYTYPE_DEVICE, address}; }
inline Side onHost(const void* address) { return {CU_MEMORYTYPE_HOST, addressOf(address)}; }
inline Side anywhere(Address address) { return {CU_MEMORYTYPE_UNIFIED, address}; }
constexpr Side kInArray{CU_MEMORYTYPE_ARRAY};

struct Shape {
  uint64_t rowBytes;
  uint64_t rows = 1;
  uint64_t layers = 1;
};

struct Copy {
  Side to;
  Side from;
  Shape shape;
};

Copy copyOf(const CUDA_MEMCPY2D& copy);
Copy copyOf(const CUDA_MEMCPY3D& copy);
Copy copyOf(const CUDA_MEMCPY3D_PEER& copy);

// The stream of an asynchronous call; nothing for a plain one.
using AsyncOn = std::optional<CUstream>;

WorkDraft describeCopy(std::string_view name, const Copy& copy, bool async);
WorkDraft describeMemset(std::string_view name, Address address, uint64_t pitch, Shape shape, bool async);

void onCopy(const Call& call, const Copy& copy, AsyncOn stream = {});
void onPlainPeerCopy(const Call& call, const Copy& copy, CUcontext to, CUcontext from);
void onMemset(const Call& call, Address address, uint64_t pitch, Shape shape, AsyncOn stream = {});

#if CUDA_VERSION >= 12080
struct CopyBatch {
  const CUdeviceptr* to;
  const CUdeviceptr* from;
  const size_t* sizes;
  size_t count;
  const CUmemcpyAttributes* attributes;
  // The first copy that each entry of `attributes` applies to.
  const size_t* attributeStarts;
  size_t attributeCount;
};

void onCopy(const Call& call, const Copy& copy, const CUmemcpyAttributes* attributes, CUstream stream);
void onCopyBatch(const Call& call, const CopyBatch& batch, CUstream stream);
void onCopyBatch(const Call& call, const CUDA_MEMCPY3D_BATCH_OP* operations, size_t count, CUstream stream);
#endif

}  // namespace memlane
