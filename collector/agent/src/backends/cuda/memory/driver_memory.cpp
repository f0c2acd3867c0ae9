#include "backends/cuda/memory/driver_memory.h"

#include <map>
#include <memory_resource>
#include <utility>

#include "backends/cuda/card/card.h"
#include "backends/cuda/ordering/ordering.h"
#include "backends/cuda/ordering/stream_values.h"
#include "core/host/in_flight.h"
#include "core/log/log.h"
#include "core/log/records.generated.h"
#include "core/pools.h"

namespace memlane {
namespace {

struct LiveMemory : Acquisition {
  bool logged;
  // Opening one IPC handle again gives the same address, and needs another close.
  unsigned opens;
  // The latest, while the memory is not in the log.
  std::optional<Share> unloggedShare = {};
};

struct PendingRelease : Release {
  uint32_t thread;
};

struct Memory {
  std::pmr::unsynchronized_pool_resource nodes;
  std::pmr::map<Address, LiveMemory> live{&nodes};
  std::vector<PendingRelease> pending;
  AddressSet known;
  AddressSet ofGraphs;
  AddressSet streamOrdered;
  AddressSet returned;
  bool anyUnlogged = false;
};

void write(const Acquisition& memory, bool preexisting) {
  StringId call = internString(memory.call);
  StringId owner = memory.opaqueOwner.empty() ? 0 : internString(memory.opaqueOwner);
  // Without the ordering around it, a stream would only suggest use before allocation.
  StreamId stream = isRecording() && !preexisting ? memory.stream : kNoStream;
  if (stream) beforeQueueing();
  records::acquire(memory.address, memory.size, memory.device, memory.registration, call, stream, memory.stack, owner,
                   preexisting, memory.borrowed, memory.preallocation, memory.physical);
}

void write(const Acquisition& memory, const Share& share) {
  records::share(share.direction, memory.address, memory.size, memory.device, share.key, share.offset, share.stack);
}

void write(const Release& release, std::string_view error) {
  StringId call = internString(release.call), errorName = error.empty() ? 0 : internString(error);
  if (release.stream) beforeQueueing();
  records::release(release.address, release.size, release.method, call, errorName, release.context, release.stream,
                   release.stack);
}

void complete(Release release) {
  Memory& memory = processState<Memory>();
  auto first = memory.live.lower_bound(release.address);
  auto last = memory.live.lower_bound(release.address + (release.size == kUnknownSize ? 1 : release.size));
  if (first != last && --first->second.opens > 0) return;
  bool whole = isLoggingMemory() || memory.ofGraphs.contains(release.address);
  for (auto next = first; next != last; ++next) {
    const LiveMemory& piece = next->second;
    if (piece.device == kHost) host::onUnpinned(piece.address);
    forgetValues(piece.address, piece.size);
    removeFromCard(piece.device, piece.library, piece.size);
    removeDependentSegments(piece.address, piece.size, release.stack);
    if (piece.registration != Registration::StreamOrdered) memory.returned.add(piece.address, piece.size);
    // Unregistered memory is still the program's to use.
    if (piece.registration == Registration::HostRegistered) memory.known.remove(piece.address, piece.size);
    if (whole || !piece.logged) continue;
    release.address = piece.address;
    if (release.size != kUnknownSize) release.size = piece.size;
    write(release, {});
  }
  if (whole) write(release, {});
  memory.live.erase(first, last);
}

void completeReleasesBeneath(const Acquisition& acquisition) {
  Memory& memory = processState<Memory>();
  for (size_t i = memory.pending.size(); i-- > 0;) {
    Release release = memory.pending[i];
    auto old = memory.live.find(release.address);
    uint64_t size = release.size != kUnknownSize ? release.size : old != memory.live.end() ? old->second.size : 0;
    if (release.address >= acquisition.address + acquisition.size || acquisition.address >= release.address + size) {
      continue;
    }
    memory.pending.erase(memory.pending.begin() + static_cast<ptrdiff_t>(i));
    complete(release);
  }
}

}  // namespace

[[gnu::hot]] const AddressSet& knownAddresses() { return processState<Memory>().known; }

[[gnu::hot]] const AddressSet& returnedAddresses() { return processState<Memory>().returned; }

void addGraphMemory(Address address, uint64_t size) {
  Memory& memory = processState<Memory>();
  memory.known.add(address, size);
  memory.ofGraphs.add(address, size);
  memory.returned.remove(address, size);
}

bool isPooledByDriver(Address address) {
  const Memory& memory = processState<Memory>();
  return memory.ofGraphs.contains(address) || memory.streamOrdered.contains(address);
}

const Acquisition* liveMemoryAt(Address address) {
  auto& live = processState<Memory>().live;
  auto holder = firstEndingAfter(live, address);
  return holder != live.end() && holder->first <= address ? &holder->second : nullptr;
}

bool findDriverMemory(Address address, DriverMemory& found) {
  if (!isAttached()) return false;
  Lock lock;
  const Acquisition* memory = liveMemoryAt(address);
  if (memory) found = *memory;
  return memory != nullptr;
}

void acquire(const Acquisition& acquisition) {
  Memory& memory = processState<Memory>();
  completeReleasesBeneath(acquisition);
  LiveMemory& live = memory.live[acquisition.address];
  if (live.opens > 0 && live.registration == Registration::Ipc) {
    live.opens++;
    return;
  }
  removeFromCard(live.device, live.library, live.size);
  addToCard(acquisition.device, acquisition.library, acquisition.size);
  live = {acquisition, isLoggingMemory(), 1};
  memory.known.add(live.address, live.size);
  memory.returned.remove(live.address, live.size);
  memory.ofGraphs.remove(live.address, live.size);
  memory.streamOrdered.assign(live.address, live.size, live.registration == Registration::StreamOrdered);
  if (live.logged) return write(live, false);
  memory.anyUnlogged = true;
}

void shareMemoryAt(Address address, const Share& share) {
  sharesWithOtherProcess = true;
  const Acquisition* holder = liveMemoryAt(address);
  if (!holder) return;
  LiveMemory& live = processState<Memory>().live[holder->address];
  if (live.logged) return write(live, share);
  live.unloggedShare = share;
}

void beginRelease(const Release& release) {
  host::onUnpinning(release.address);
  processState<Memory>().pending.push_back({release, threadId()});
}

void finishRelease(std::string_view error) {
  auto& pending = processState<Memory>().pending;
  auto own = std::find_if(pending.begin(), pending.end(), [](auto& release) { return release.thread == threadId(); });
  if (own == pending.end()) return;
  Release release = *own;
  pending.erase(own);
  if (error.empty()) return complete(release);
  if (isRecording()) write(release, error);
}

void releaseContextMemory(ContextId context, StackId stack) {
  auto& live = processState<Memory>().live;
  for (auto next = live.begin(); next != live.end();) {
    LiveMemory& memory = (next++)->second;
    Registration kind = memory.registration;
    // Pools and mappings belong to the device, and outlive a context.
    if (memory.context != context || kind == Registration::StreamOrdered || kind == Registration::Virtual) continue;
    ReleaseMethod method = kind == Registration::HostAllocated    ? ReleaseMethod::FreeHost
                           : kind == Registration::HostRegistered ? ReleaseMethod::Unregister
                           : kind == Registration::Ipc            ? ReleaseMethod::IpcClose
                                                                  : ReleaseMethod::Free;
    memory.opens = 1;
    complete({memory.address, kUnknownSize, method, "cuCtxDestroy", context, kNoStream, stack});
  }
}

void restateDriverMemory() {
  Memory& memory = processState<Memory>();
  if (!std::exchange(memory.anyUnlogged, false)) return;
  for (auto& [address, live] : memory.live) {
    if (std::exchange(live.logged, true)) continue;
    write(live, true);
    if (live.unloggedShare) write(live, *live.unloggedShare);
  }
}

}  // namespace memlane
