// The memory that the driver has handed out. All of this needs the Lock, but for a set's isNear.
#pragma once

#include <optional>

#include "backends/cuda/ordering/streams.h"
#include "core/address_ranges.h"

namespace memlane {

struct Acquisition : DriverMemory {
  std::string_view call;
  ContextId context = 0;
  StreamId stream = kNoStream;
  std::string_view opaqueOwner = {};
  // For a mapping, names what is mapped.
  uint32_t physical = 0;
  // The memory is counted elsewhere.
  bool borrowed = false;
  // As libraryOf gives it.
  std::string_view library = {};
  bool preallocation = false;
};

struct Share {
  ShareDirection direction;
  // 0 is unknown.
  uint64_t key;
  uint64_t offset;
  StackId stack;
};

struct Release {
  Address address;
  // Known for unmapping only.
  uint64_t size;
  ReleaseMethod method;
  std::string_view call;
  ContextId context;
  StreamId stream;
  StackId stack;
};

const Acquisition* liveMemoryAt(Address address);

void acquire(const Acquisition& acquisition);
// The whole of the allocation or mapping that holds `address`.
void shareMemoryAt(Address address, const Share& share);
// A release is announced before the driver sees it and written once its result is known, or sooner if
// another thread is handed the same addresses meanwhile. `error` is empty on success.
void beginRelease(const Release& release);
void finishRelease(std::string_view error);
void releaseContextMemory(ContextId context, StackId stack);
void restateDriverMemory();

// Every address that is or once was the program's. A kernel's words are tested against it.
const AddressSet& knownAddresses();
// Those that went back to the driver, which may since have used them for something unseen.
const AddressSet& returnedAddresses();
// What a graph's allocation node owns. It comes and goes with the launches, which the analysis replays.
void addGraphMemory(Address address, uint64_t size);
// Whether the address was last held by a stream-ordered pool or a graph, which keep it mapped once freed.
bool isPooledByDriver(Address address);

}  // namespace memlane
