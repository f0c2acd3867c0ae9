// The host's end of a context's ring: a thread of the agent's takes the runs out, and logs each finished footprint.
// It never calls the driver, so the program is not made to wait for its kernels.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "backends/cuda/footprints/runs.h"
#include "backends/cuda/footprints/table.h"

namespace memlane::footprints {

class Inbox {
 public:
  // It lasts as long as the process, since the GPU may write to its ring until then.
  static Inbox& open();

  Ring& ring() { return ring_; }
  // Consecutive tags, or 0 while too many are in use.
  uint32_t reserve(uint32_t count);
  void release(uint32_t firstTag);
  // Before the harvest is queued. `steps` has one entry for each tag; kUnwatched leaves that kernel out.
  void expect(uint32_t firstTag, uint64_t launch, const std::vector<uint32_t>& steps);
  // The context is gone, and with it all that was still to come.
  void abandon();

  static constexpr uint32_t kUnwatched = UINT32_MAX;

 private:
  struct Batch {
    uint64_t launch = 0;
    std::vector<KernelFootprint> kernels;
  };

  [[noreturn]] void follow();
  // False if nothing had arrived.
  bool drain();
  void take(Address address, Word facts);
  void awaitLast();

  alignas(4096) Ring ring_;
  std::mutex mutex_;
  std::map<uint32_t, Batch> byFirstTag_;
  uint32_t nextTag_ = 1;
  std::atomic<bool> isAbandoned_{false};
};

}  // namespace memlane::footprints
