// What a log has to begin with if all that came before is dropped: declarations, live memory and live graphs.
// These are the records themselves, in their own order. No access is among them, so they can take part in no race.
#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "core/log/flight/live_memory.h"

namespace memlane::flight {

class LiveState {
 public:
  // Takes each chunk's records in turn. True if the program ran out of memory in these.
  bool absorb(std::string_view records);
  void restate(const std::function<void(const Portable&)>& write) const;

 private:
  struct Node {
    Kept record;
    // A node's pointers mean the blocks that were live when it was made, even once those are freed.
    Lives pointsInto;
    // Set if it allocates or frees.
    std::unique_ptr<Scanned> changesMemory;
  };

  struct Executable {
    Kept record;
    // Null for an empty step.
    std::vector<std::shared_ptr<Node>> steps;
    std::map<uint64_t, Kept> replacements;
    bool changesMemory = false;
  };

  Kept keep(const Scanned& record) const { return {record, order_}; }
  void addNode(const Scanned& record);
  void setStep(Executable& executable, uint64_t step, uint64_t node);
  void instantiate(const Scanned& record);
  void replaceStep(const Scanned& record);
  void launch(const Scanned& record);
  void destroy(const Scanned& record);
  void wait(const Scanned& record);

  uint64_t order_ = 0;
  bool hasPools_ = false;
  std::deque<Portable> declarations_;
  LiveMemory memory_;
  std::unordered_map<uint64_t, std::shared_ptr<Node>> nodes_;
  std::unordered_map<uint64_t, Executable> executables_;
  std::unordered_map<uint64_t, Kept> sharedEvents_;
  std::unordered_map<uint64_t, Kept> arrays_;
  // The latest waits whose signal may yet come, by their gate and their queue.
  std::map<std::array<uint64_t, 3>, Kept> openWaits_;
};

}  // namespace memlane::flight
