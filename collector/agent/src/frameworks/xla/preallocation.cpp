#include "frameworks/xla/preallocation.h"

#include <atomic>
#include <unordered_set>

#include "core/library_class.h"
#include "core/shared_state.h"
#include "core/stacks/native_stack.h"

namespace memlane::xla {
namespace {

std::atomic<const LibraryClass*> allocators[kLibraryCount];

struct StreamsWithAllocations : std::unordered_set<StreamId> {};

bool isFirstAllocationOn(StreamId stream) {
  Lock lock;
  return processState<StreamsWithAllocations>().insert(stream).second;
}

}  // namespace

void findPreallocation(LibraryIndex index, const Module& library) {
  allocators[index] = new LibraryClass(library, "15stream_executor27GpuCudaMallocAsyncAllocator");
}

bool isPreallocation(uint64_t size, StreamId stream) {
  // It preallocates as it is given its stream, so no later allocation pays for a look at its callers.
  if ((!allocators[kJax] && !allocators[kTensorFlow]) || !isFirstAllocationOn(stream)) return false;
  const std::vector<uintptr_t> callers = nativeCallers();
  for (const LibraryClass* allocator : allocators) {
    if (!allocator || !allocator->isAmong(callers, "29SetStreamAndPreallocateMemory")) continue;
    note(NoteKind::Notice, "XLA preallocated " + std::to_string(size >> 20) +
                               " MiB for the driver's stream-ordered pool, which the peaks leave out.");
    return true;
  }
  return false;
}

}  // namespace memlane::xla
