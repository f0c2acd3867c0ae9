#include "backends/cuda/work/copies.h"

#include "backends/cuda/driver.h"
#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/memory/driver_memory.h"
#include "backends/cuda/ordering/stream_values.h"
#include "core/shared_state.h"

namespace memlane {
namespace {

// Beyond this many layers with gaps between them, an extent is given only by its bounds.
constexpr uint64_t kMaxListedLayers = 64;

enum class Place { Device, Pinned, Managed, Pageable };

Place placeOf(const Side& side) {
  if (side.type == CU_MEMORYTYPE_ARRAY) return Place::Device;
  if (DriverMemory memory; findDriverMemory(side.address, memory)) {
    if (memory.registration == Registration::Managed || memory.isFromManagedPool) return Place::Managed;
    return memory.device == kHost ? Place::Pinned : Place::Device;
  }
  if (side.type != CU_MEMORYTYPE_UNIFIED) return side.type == CU_MEMORYTYPE_HOST ? Place::Pageable : Place::Device;
  if (Lock lock; isPooledByDriver(side.address)) return Place::Device;
  // Only the driver can tell a module's variable from plain host memory.
  return isMappedByDriver(side.address) ? Place::Device : Place::Pageable;
}

// A wait that CUDA makes without promising it still counts, and so does one that managed memory may cause.
HostWaits waitsOf(Place to, Place from, bool async) {
  bool hostToHost = to == Place::Pinned && (from == Place::Pinned || from == Place::Pageable);
  if (to == Place::Pageable || hostToHost) return HostWaits::Completion;
  if (async || (to == Place::Device && from == Place::Device)) return HostWaits::Nothing;
  return to == Place::Device && from == Place::Pageable ? HostWaits::EarlierWork : HostWaits::Completion;
}

void addRows(WorkDraft& work, Address address, uint64_t rowBytes, uint64_t rows, uint64_t pitch, Mode mode) {
  const bool gapless = rows == 1 || pitch <= rowBytes, pitched = !gapless && pitch <= UINT32_MAX;
  work.add(address, (rows - 1) * pitch + rowBytes, gapless || pitched, mode);
  if (mode == Mode::Write) forgetValues(address, (rows - 1) * pitch + rowBytes);
  if (!pitched) return;
  work.accesses.back().rows = {static_cast<uint32_t>(rowBytes), static_cast<uint32_t>(pitch)};
}

void addExtent(WorkDraft& work, const Side& side, Shape shape, Mode mode) {
  if (side.type == CU_MEMORYTYPE_ARRAY || !shape.rowBytes || !shape.rows || !shape.layers) return;
  if (Lock lock; !knownAddresses().contains(side.address)) return;
  if (shape.layers == 1 || shape.rows == side.rowsPerLayer) {
    return addRows(work, side.address, shape.rowBytes, shape.rows * shape.layers, side.pitch, mode);
  }
  uint64_t layerBytes = side.pitch * side.rowsPerLayer;
  if (shape.layers > kMaxListedLayers) {
    uint64_t span = (shape.layers - 1) * layerBytes + (shape.rows - 1) * side.pitch + shape.rowBytes;
    return work.add(side.address, span, false, mode);
  }
  for (uint64_t layer = 0; layer < shape.layers; layer++) {
    addRows(work, side.address + layer * layerBytes, shape.rowBytes, shape.rows, side.pitch, mode);
  }
}

void addCopy(WorkDraft& work, const Copy& copy, bool async, bool readsLater = true) {
  Place to = placeOf(copy.to), from = placeOf(copy.from);
  if (to != Place::Pageable) addExtent(work, copy.to, copy.shape, Mode::Write);
  if (from != Place::Pageable && readsLater) addExtent(work, copy.from, copy.shape, Mode::Read);
  work.hostWaits = std::max(work.hostWaits, waitsOf(to, from, async));
}

// A captured copy reads its source only at each replay. Registered memory may be a device's own registers, and a deep
// recording guards the pages of pinned memory.
bool isReadableUpload(const Copy& copy) {
  if (copy.shape.rows != 1 || copy.shape.layers != 1 || !mayBeTable(copy.to.address, copy.shape.rowBytes)) return false;
  if (anyCapture() || copy.to.type == CU_MEMORYTYPE_ARRAY) return false;
  const Place from = placeOf(copy.from);
  DriverMemory memory;
  const bool isPlainPinned = from == Place::Pinned && !isDeep() && findDriverMemory(copy.from.address, memory) &&
                             memory.registration == Registration::HostAllocated &&
                             copy.from.address + copy.shape.rowBytes <= memory.address + memory.size;
  return (isPlainPinned || from == Place::Pageable) && placeOf(copy.to) == Place::Device;
}

// The context that owns a side on another GPU, or 0.
ContextId peerOf(const Side& side, int device) {
  Lock lock;
  const Acquisition* memory = liveMemoryAt(side.address);
  bool isPeer = memory && memory->device != kHost && memory->device != device;
  return isPeer && side.type != CU_MEMORYTYPE_ARRAY ? memory->context : 0;
}

Side sideOf(CUmemorytype type, const void* host, Address device, uint64_t pitch, uint64_t rowsPerLayer, uint64_t x,
            uint64_t y, uint64_t z) {
  Address base = type == CU_MEMORYTYPE_HOST ? addressOf(host) : device;
  return {type, base + (z * rowsPerLayer + y) * pitch + x, pitch, rowsPerLayer};
}

template <class Copy3D>
Copy volumeOf(const Copy3D& c) {
  return {sideOf(c.dstMemoryType, c.dstHost, c.dstDevice, c.dstPitch, c.dstHeight, c.dstXInBytes, c.dstY, c.dstZ),
          sideOf(c.srcMemoryType, c.srcHost, c.srcDevice, c.srcPitch, c.srcHeight, c.srcXInBytes, c.srcY, c.srcZ),
          {c.WidthInBytes, c.Height, c.Depth}};
}

}  // namespace

Copy copyOf(const CUDA_MEMCPY2D& c) {
  return {sideOf(c.dstMemoryType, c.dstHost, c.dstDevice, c.dstPitch, 0, c.dstXInBytes, c.dstY, 0),
          sideOf(c.srcMemoryType, c.srcHost, c.srcDevice, c.srcPitch, 0, c.srcXInBytes, c.srcY, 0),
          {c.WidthInBytes, c.Height}};
}

Copy copyOf(const CUDA_MEMCPY3D& copy) { return volumeOf(copy); }

Copy copyOf(const CUDA_MEMCPY3D_PEER& copy) { return volumeOf(copy); }

WorkDraft describeCopy(std::string_view name, const Copy& copy, bool async) {
  WorkDraft work(WorkKind::Copy, name);
  addCopy(work, copy, async);
  return work;
}

WorkDraft describeMemset(std::string_view name, Address address, uint64_t pitch, Shape shape, bool async) {
  WorkDraft work(WorkKind::Memset, name);
  Side side{CU_MEMORYTYPE_DEVICE, address, pitch};
  addExtent(work, side, shape, Mode::Write);
  if (!async && placeOf(side) != Place::Device) work.hostWaits = HostWaits::Completion;
  return work;
}

void onCopy(const Call& call, const Copy& copy, AsyncOn stream) {
  if (!copy.shape.rowBytes || !wantsWork()) return;
  WorkDraft work = describeCopy(call.name, copy, stream.has_value());
  if (isReadableUpload(copy)) work.upload = {copy.from.address, copy.shape.rowBytes};
  // With unified addresses, any plain copy can be a peer copy.
  if (!stream) {
    int device = contextOf(call.context).device;
    work.peerContexts.to = peerOf(copy.to, device);
    work.peerContexts.from = peerOf(copy.from, device);
  }
  submitWork(call, stream.value_or(nullptr), work);
}

void onPlainPeerCopy(const Call& call, const Copy& copy, CUcontext to, CUcontext from) {
  if (!wantsWork()) return;
  WorkDraft work = describeCopy(call.name, copy, false);
  if (to != call.context) work.peerContexts.to = contextOf(to).id;
  if (from != call.context && from != to) work.peerContexts.from = contextOf(from).id;
  submitWork(call, nullptr, work);
}

void onMemset(const Call& call, Address address, uint64_t pitch, Shape shape, AsyncOn stream) {
  if (!shape.rowBytes || !wantsWork()) return;
  submitWork(call, stream.value_or(nullptr), describeMemset(call.name, address, pitch, shape, stream.has_value()));
}

#if CUDA_VERSION >= 12080
namespace {

struct OrderedCopy : Copy {
  CUmemcpySrcAccessOrder sourceOrder;
};

// Sources that are read out of the stream's order become work of their own, which the rest follows.
void submitEarlyReads(const Call& call, const std::vector<OrderedCopy>& copies, CUmemcpySrcAccessOrder order,
                      CUstream stream) {
  WorkDraft work(WorkKind::Copy, call.name);
  work.startsEarly = true;
  if (order == CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL) work.hostWaits = HostWaits::Completion;
  for (const OrderedCopy& copy : copies) {
    if (copy.sourceOrder != order || placeOf(copy.from) == Place::Pageable) continue;
    addExtent(work, copy.from, copy.shape, Mode::Read);
  }
  if (!work.accesses.empty()) submitWork(call, stream, work);
}

void submitBatch(const Call& call, const std::vector<OrderedCopy>& copies, CUstream stream) {
  const bool isCaptured = captureOf(call, stream).active;
  if (!isCaptured) {
    submitEarlyReads(call, copies, CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL, stream);
    submitEarlyReads(call, copies, CU_MEMCPY_SRC_ACCESS_ORDER_ANY, stream);
  }
  WorkDraft work(WorkKind::Copy, call.name);
  for (const OrderedCopy& copy : copies) {
    const bool isReadByNode = isCaptured && copy.sourceOrder == CU_MEMCPY_SRC_ACCESS_ORDER_ANY;
    addCopy(work, copy, true, isReadByNode || copy.sourceOrder == CU_MEMCPY_SRC_ACCESS_ORDER_STREAM);
  }
  submitWork(call, stream, work);
}

}  // namespace

void onCopyBatch(const Call& call, const CopyBatch& batch, CUstream stream) {
  if (!batch.count || !wantsWork()) return;
  std::vector<OrderedCopy> copies;
  auto order = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  for (size_t i = 0, next = 0; i < batch.count; i++) {
    if (next < batch.attributeCount && batch.attributeStarts[next] == i)
      order = batch.attributes[next++].srcAccessOrder;
    copies.push_back({{anywhere(batch.to[i]), anywhere(batch.from[i]), {batch.sizes[i]}}, order});
  }
  submitBatch(call, copies, stream);
}

void onCopy(const Call& call, const Copy& copy, const CUmemcpyAttributes* attributes, CUstream stream) {
  if (!attributes || attributes->srcAccessOrder == CU_MEMCPY_SRC_ACCESS_ORDER_STREAM) return onCopy(call, copy, stream);
  if (copy.shape.rowBytes && wantsWork()) submitBatch(call, {{copy, attributes->srcAccessOrder}}, stream);
}

void onCopyBatch(const Call& call, const CUDA_MEMCPY3D_BATCH_OP* operations, size_t count, CUstream stream) {
  if (!count || !wantsWork()) return;
  std::vector<OrderedCopy> copies;
  for (const auto* next = operations; next != operations + count; next++) {
    // Beside an array the unit is its element, so the other side's extent is understated.
    const CUextent3D extent = next->extent;
    auto side = [&](const CUmemcpy3DOperand& end) {
      if (end.type != CU_MEMCPY_OPERAND_TYPE_POINTER) return kInArray;
      const auto& memory = end.op.ptr;
      return Side{CU_MEMORYTYPE_UNIFIED, memory.ptr, memory.rowLength ? memory.rowLength : extent.width,
                  memory.layerHeight ? memory.layerHeight : extent.height};
    };
    const Shape shape{extent.width, extent.height, extent.depth};
    copies.push_back({{side(next->dst), side(next->src), shape}, next->srcAccessOrder});
  }
  submitBatch(call, copies, stream);
}
#endif

}  // namespace memlane
