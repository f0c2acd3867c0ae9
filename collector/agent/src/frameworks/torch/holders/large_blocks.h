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
  // The whole heap has been searched often enough for blocks of its stack and size.
  bool isKnown = false;
};

// These may be called under an allocator's lock. True when a search is due, until `endSearch`.
bool addLargeBlock(const LargeBlock& block);
bool noteFailedRequest(int device);
void removeLargeBlock(Address address);
void markSaved(Address address, uint64_t node);

struct Search {
  int device;
  bool afterFailure;
  bool maySearchHeap;
  uint64_t liveBytes;
  // A few from each stack, whose blocks are mostly held alike.
  std::vector<LargeBlock> blocks;
};

struct Outcome {
  uint64_t framesNs = 0, heapNs = 0;
  // The blocks that the frames did not lead to, if they matter.
  std::vector<LargeBlock> beyondFrames = {};
  bool searchedHeap = false;
};

Search beginSearch();
void endSearch(const Search& search, const Outcome& outcome);

}  // namespace memlane::torch
