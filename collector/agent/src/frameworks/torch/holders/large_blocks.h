// Follows the large live blocks, and decides when to ask what holds them.
#pragma once

#include <vector>

#include "core/recorder.h"

namespace memlane::torch {

constexpr uint64_t kLargeBlockBytes = 1 << 20;

struct LargeBlock {
  Address address;
  uint64_t size;
  int device;
  StackId stack;
  // Counts the large allocations.
  uint64_t serial = 0;
  // The key of the autograd node that last saved it, or 0.
  uint64_t savedBy = 0;
  // A search of all objects has found no tensor of it, as for a library's workspace.
  bool isBarren = false;
};

// These may be called under an allocator's lock. True when a search is due, until `endSearch`.
bool addLargeBlock(const LargeBlock& block);
bool noteFailedRequest(int device);
void removeLargeBlock(Address address);
void markSaved(Address address, uint64_t node);
void markBarren(Address address);

struct Search {
  int device;
  bool afterFailure;
  uint64_t liveBytes;
  // A few from each stack, whose blocks are mostly held alike.
  std::vector<LargeBlock> blocks;
};

Search beginSearch();
void endSearch(uint64_t spentNs);

}  // namespace memlane::torch
