// The records that the live allocations, segments and blocks came from. It ends them as analysis/memory/ does.
#pragma once

#include <map>
#include <memory>
#include <unordered_set>
#include <vector>

#include "core/log/flight/scanner.h"

namespace memlane::flight {

struct Kept : Portable {
  // Its place among the log's records.
  uint64_t order;
};

// All that the log said of one allocation, segment or block. A graph that points into it keeps it past its end.
using Life = std::vector<Kept>;
using Lives = std::vector<std::shared_ptr<const Life>>;

class LiveMemory {
 public:
  // For any record about memory. Others are ignored.
  void apply(const Scanned& record, uint64_t order);
  // What a graph's allocation or free node does at a launch.
  void runNode(const Scanned& node, uint64_t order);
  // Adds the block at `address`, and what lies beneath that.
  void collectAt(Address address, Lives& lives) const;
  // Adds the records of what is live, and the whole of each life that is `needed`.
  void restate(std::unordered_set<const Life*> needed, std::vector<Kept>& records) const;

 private:
  struct Piece {
    uint64_t size;
    std::shared_ptr<Life> life;
    bool isVirtual = false;
    // For an allocation: the last segment in it.
    std::shared_ptr<Life> claim = nullptr;
  };
  using Layer = std::map<Address, Piece>;

  static Piece& begin(Layer& layer, Address address, uint64_t size, const Portable& record, uint64_t order);
  static void addRemark(Layer& layer, Address address, const Scanned& record, uint64_t order);
  void acquire(const Portable& record, Address address, uint64_t size, uint64_t registration, uint64_t order);
  void release(Address address, uint64_t size, const Kept* record);
  void unreserve(Address address, uint64_t size, const Kept* record);
  void endBlock(Address address, bool isReusable, const Scanned& record, uint64_t order);

  Layer allocations_;
  Layer segments_;
  Layer blocks_;
};

}  // namespace memlane::flight
