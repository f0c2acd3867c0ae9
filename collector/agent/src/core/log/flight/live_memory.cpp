#include "core/log/flight/live_memory.h"

#include <algorithm>

#include "core/address_ranges.h"
#include "core/log/enumerations.generated.h"

namespace memlane::flight {
namespace {

// Bit 0 of the flags, which are the first byte of an acquire, a segment-add and an alloc.
constexpr char kPreexisting = 1;
constexpr uint64_t kReusable = 1;
// A block may be shared, or held for a stream, in every step of its life.
constexpr size_t kMostRecordsWithRemarks = 16;

uint64_t endOf(Address address, uint64_t size) { return address + std::max<uint64_t>(size, 1); }

template <class Layer, class Visit>
void forEachIn(Layer& layer, Address address, uint64_t size, Visit visit) {
  for (auto next = firstEndingAfter(layer, address); next != layer.end() && next->first < endOf(address, size);) {
    visit(next++);
  }
}

template <class Layer>
bool overlaps(const Layer& layer, Address address, uint64_t size) {
  const auto first = firstEndingAfter(layer, address);
  return first != layer.end() && first->first < endOf(address, size);
}

size_t afterNumber(const std::string& fields, size_t at) {
  while (fields[at] & 0x80) at++;
  return at + 1;
}

// A segment-add for what is left of its range.
Kept narrowed(const Kept& added, Address address, uint64_t size) {
  const size_t addressAt = afterNumber(added.fields, 0);
  Kept piece{{added.tag, added.fields.substr(0, addressAt)}, added.order};
  appendAddress(piece.fields, address);
  const size_t restAt = afterNumber(added.fields, piece.fields.size());
  appendNumber(piece.fields, size);
  piece.fields.append(added.fields, restAt);
  return piece;
}

}  // namespace

LiveMemory::Piece& LiveMemory::begin(Layer& layer, Address address, uint64_t size, const Portable& record,
                                     uint64_t order) {
  auto life = std::make_shared<Life>();
  life->emplace_back(Kept{record, order}).fields[0] |= kPreexisting;
  return layer[address] = {std::max<uint64_t>(size, 1), std::move(life)};
}

void LiveMemory::addRemark(Layer& layer, Address address, const Scanned& record, uint64_t order) {
  forEachIn(layer, address, 1, [&](auto piece) {
    Life& life = *piece->second.life;
    const auto isSame = [&](const Kept& kept) { return kept.tag == record.tag && kept.fields == record.fields; };
    if (life.size() < kMostRecordsWithRemarks && std::none_of(life.begin(), life.end(), isSame))
      life.push_back({record, order});
  });
}

void LiveMemory::acquire(const Portable& record, Address address, uint64_t size, uint64_t registration,
                         uint64_t order) {
  release(address, size, nullptr);
  begin(allocations_, address, size, record, order).isVirtual = registration == uint64_t(Registration::Virtual);
}

void LiveMemory::release(Address address, uint64_t size, const Kept* record) {
  forEachIn(allocations_, address, size, [&](auto piece) {
    // A pool may unmap its memory and map it again while its blocks live on.
    if (!piece->second.isVirtual) unreserve(piece->first, piece->second.size, record);
    if (record) piece->second.life->push_back(*record);
    allocations_.erase(piece);
  });
}

void LiveMemory::unreserve(Address address, uint64_t size, const Kept* record) {
  const Address end = endOf(address, size);
  forEachIn(blocks_, address, size, [&](auto block) { blocks_.erase(block); });
  forEachIn(segments_, address, size, [&](auto piece) {
    const auto [start, whole] = *piece;
    segments_.erase(piece);
    if (record) whole.life->push_back(*record);
    if (start < address) segments_[start] = {address - start, whole.life};
    if (start + whole.size > end) segments_[end] = {start + whole.size - end, whole.life};
  });
}

void LiveMemory::endBlock(Address address, bool isReusable, const Scanned& record, uint64_t order) {
  const auto block = blocks_.find(address);
  if (block == blocks_.end()) return;
  if (!isReusable || block->second.life.use_count() > 1) block->second.life->push_back({record, order});
  if (isReusable) blocks_.erase(block);
}

void LiveMemory::apply(const Scanned& record, uint64_t order) {
  switch (record.tag) {
    case Tag::Alloc: {
      // Sizes are stored plus 1, and 0 is unknown.
      const auto [flags, address, requested, rounded] = record.first<4>();
      const uint64_t size = (rounded ? rounded : requested) - 1;
      forEachIn(blocks_, address, size, [&](auto stale) { blocks_.erase(stale); });
      begin(blocks_, address, size, record, order);
      break;
    }
    case Tag::Free:
      return endBlock(record.addresses[0], record.numbers[0] & kReusable, record, order);
    case Tag::Reusable:
      return endBlock(record.addresses[0], true, record, order);
    case Tag::RecordStream:
      return addRemark(blocks_, record.addresses[0], record, order);
    case Tag::Share:
      return addRemark(allocations_, record.addresses[0], record, order);
    case Tag::Acquire: {
      const auto [flags, address, size, device, registration] = record.first<5>();
      return acquire(record, address, size, registration, order);
    }
    case Tag::Release: {
      const auto [address, size, method, call, error] = record.first<5>();
      const Kept kept{record, order};
      if (!error) release(address, size ? size - 1 : 0, &kept);
      break;
    }
    case Tag::SegmentAdd: {
      const auto [flags, address, size] = record.first<3>();
      // A pool inside another pool's block takes those bytes over.
      if (overlaps(segments_, address, size)) unreserve(address, size, nullptr);
      const Piece& segment = begin(segments_, address, size, record, order);
      forEachIn(allocations_, address, size, [&](auto beneath) { beneath->second.claim = segment.life; });
      break;
    }
    case Tag::SegmentRemove: {
      const auto [address, size] = record.first<2>();
      const Kept kept{record, order};
      return unreserve(address, size, &kept);
    }
    default:
      break;
  }
}

void LiveMemory::runNode(const Scanned& node, uint64_t order) {
  if (node.tag == Tag::FreeNode) return release(node.addresses[0], 0, nullptr);
  const auto [id, address, size, device, stack] = node.first<5>();
  constexpr uint64_t kNone = 0, kRegistration = uint64_t(Registration::GraphPrivate);
  Portable acquired{Tag::Acquire, {}};
  appendNumber(acquired.fields, kNone);
  appendAddress(acquired.fields, address);
  for (uint64_t field : {size, device, kRegistration, kNone, kNone, stack, kNone}) appendNumber(acquired.fields, field);
  acquire(acquired, address, size, kRegistration, order);
}

void LiveMemory::collectAt(Address address, Lives& lives) const {
  uint64_t size = 1;
  forEachIn(blocks_, address, 1, [&](auto block) {
    lives.push_back(block->second.life);
    address = block->first;
    size = block->second.size;
  });
  for (const Layer* beneath : {&segments_, &allocations_}) {
    forEachIn(*beneath, address, size, [&](auto piece) { lives.push_back(piece->second.life); });
  }
}

void LiveMemory::restate(std::unordered_set<const Life*> needed, std::vector<Kept>& records) const {
  // Memory that a pool has given up, but not yet released, must not come back as a block of its own.
  for (const auto& [address, piece] : allocations_) {
    if (piece.claim && !overlaps(segments_, address, piece.size)) needed.insert(piece.claim.get());
  }
  for (const Life* life : needed) records.insert(records.end(), life->begin(), life->end());
  for (const Layer* layer : {&allocations_, &segments_, &blocks_}) {
    for (const auto& [address, piece] : *layer) {
      const Life& life = *piece.life;
      if (needed.count(&life)) continue;
      if (layer == &segments_) {
        records.push_back(narrowed(life.front(), address, piece.size));
      } else {
        records.insert(records.end(), life.begin(), life.end());
      }
    }
  }
}

}  // namespace memlane::flight
