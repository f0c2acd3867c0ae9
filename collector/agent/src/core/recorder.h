// What a framework's hooks may tell the recorder, and what the recorder asks of them.
//
// Every function here is thread-safe, takes only the recorder's own lock and never the GIL, so it
// may be called under an allocator's lock. Before the process first uses the driver, and in a child
// forked after that, they do nothing and return 0. An id stays valid for the life of the process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/types.h"

#define MEMLANE_EXPORT __attribute__((visibility("default")))

namespace memlane {

// True while there is a log, paused or not. Pools report every segment and block whenever this holds:
// the recorder remembers the live ones during a pause and restates them when recording resumes.
bool isAttached();
// False during a pause. Costly details, such as stacks and operators, may then be skipped.
bool isRecording();
// Whether the user asked for --deep, and so accepts the cost of watching accesses.
bool isDeep();
void startRecording();
void stopRecording();

// Equal arguments give the same id. Each costs a lock and a hash lookup.
StringId internString(std::string_view text);
// A `line` of 0 is unknown.
FrameId internFrame(StringId file, uint32_t line, StringId function, Language language, StringId className = 0);
StackId internStack(StackId caller, FrameId frame);
// The calling thread's Python stack, else its native one. kNoStack during a pause.
StackId currentStack();

// The backend defines these two. `handle` is the driver's for a stream; null is the device's legacy stream.
StreamId streamId(void* handle, int device);

struct DriverMemory {
  Address address;
  uint64_t size;
  int device;
  Registration registration;
  StackId stack = kNoStack;
  bool isFromManagedPool = false;
};
// The live driver allocation or mapping that holds `address`.
bool findDriverMemory(Address address, DriverMemory& found);

// Whether a pool's live block, or a stream-ordered allocation, begins exactly there.
bool isBlockStart(Address address);

// Each call declares a new pool.
PoolId declarePool(Allocator allocator, std::string_view name, bool graphPrivate);

struct Segment {
  Address address;
  uint64_t size;
  int device;
  PoolId pool;
  StreamId stream = kNoStream;
  bool expandable = false;
  StackId stack = kNoStack;
  // It was there before the hook was attached.
  bool preexisting = false;
};

struct Block {
  Address address;
  // Either size may be kUnknownSize.
  uint64_t requestedSize;
  uint64_t size;
  int device;
  PoolId pool;
  StreamId stream = kNoStream;
  StackId stack = kNoStack;
  bool preexisting = false;
};

void addSegment(const Segment& segment);
// For a pool that shows only its blocks: makes a segment of each unclaimed piece of driver memory that
// overlaps the range. Such a segment is removed when its memory is released.
void claimDriverMemory(Address address, uint64_t size, PoolId pool, StreamId stream);
// A segment, or any part of the expandable ones.
void removeSegment(Address address, uint64_t size, int device, StackId stack);
// A hint that allocBlock or freeBlock is about to be called. What they need is fetched while the stack is walked.
void expectBlock(Address address);
void allocBlock(const Block& block);
// With `reusable` false, blockReusable follows. Blocks that were never reported are ignored.
void freeBlock(Address address, int device, bool reusable, StackId stack);
void blockReusable(Address address, int device);
void recordStream(Address address, int device, StreamId stream, StackId stack);
// `deviceFreeBytes` may be kUnknownSize.
void outOfMemory(int device, uint64_t size, uint64_t deviceFreeBytes, PoolId pool, StreamId stream, StackId stack);

// One way in which the program keeps a block alive. The log's format describes the fields.
struct Holder {
  Address address;
  HolderPlace place;
  bool throughGraph;
  StringId path = 0;
  StringId keeper = 0;
  uint64_t tensorBytes = kUnknownSize;
  StackId stack = kNoStack;
};
void reportHolders(int device, const std::vector<Holder>& holders);

// A pool's settings from now on, in the syntax of its own environment variable.
void allocatorSettings(std::string_view conf);
// Those of one device, where they differ. They hold until the next that are for all.
void allocatorSettings(std::string_view conf, int device);
// The same text is written only once.
[[gnu::cold]] void note(NoteKind kind, std::string_view text);
// Says what the current call hides, once for each of its first stacks. Not under the Lock.
[[gnu::cold]] void noteBlindSpot(BlindSpot spot, std::string_view text, NoteKind kind = NoteKind::NotChecked);
// An empty version is left out.
[[gnu::cold]] void noteVersion(std::string_view of, std::string_view version);

// Ranges nest per thread, and work before the driver is first used too.
void pushRange(std::string_view name);
void popRange();

// A pointer that a piece of work was handed.
struct Access {
  Address address;
  uint64_t size;  // kUnknownSize stands for the whole block
  bool dense;
  Mode mode;
  Evidence evidence;
  Remark remark = Remark::None;
  // For a kernel, where the pointer lies in its parameter bytes.
  uint32_t offset = 0;
  // With these, `dense` speaks of the rows.
  Rows rows = {};
};

// Whether the GPU may still be using any pinned memory. One load.
bool isPinnedInFlight();
// False for most bytes that are not pinned. Two loads.
bool mayBePinned(Address address, uint64_t size);
// An operator is about to make this access on the host. False unless it lies in pinned memory. Not under the Lock.
bool declareHostAccess(const Access& access, StringId operatorName);

struct KernelParameter {
  uint32_t offset;
  uint32_t size;
};

// One per distinct kernel, never freed or moved.
struct Kernel {
  std::string mangledName;
  // The mangled name where demangling fails.
  std::string name;
  std::vector<KernelParameter> parameters;
  // What frameworks::classify returned.
  uint32_t convention = 0;
};

struct Work {
  WorkKind kind;
  // These three are set for kernels only. `arguments` points to the value of each of `kernel->parameters`.
  const Kernel* kernel;
  const void* const* arguments;
  uint32_t grid[3];
  // For a kernel: every aligned word that points into driver memory, in order of offset; without a convention, not
  // its repeats. The vector is reused, so changes allocate nothing. A short list's duplicates are merged afterwards.
  std::vector<Access>& accesses;
  StackId stack;
  StringId operatorName;
  StackId forwardStack;
  // Slots that the kernel's convention marks as unused, and that `accesses` therefore lacks.
  uint32_t unusedWords = 0;
};

// Whole words of a kernel's first parameter, in order. With none, any of it may be in use.
struct UsedParts {
  size_t count = 0;
  KernelParameter ranges[6];
  // The slots for pointers that lie outside them.
  uint32_t unusedWords = 0;
};

// Defined in frameworks/. The recorder holds no lock when it calls these.
namespace frameworks {
// Once, from inside the driver's initialisation, after the log has opened. The driver may not be called.
void initialise();
// Whenever a stream has been created, which a framework does before it uses its pool.
void onStreamCreated();
// The pool for which this thread is acquiring memory, of those whose hooks show no segments; else 0.
PoolId growingPool(int device);
// Whether this thread's stream-ordered allocation only fills the driver's pool.
bool isPreallocation(uint64_t size, StreamId stream);
// Whether the pool of the library at `path` is hooked, and none of these return addresses lies in that pool's code.
bool bypassesPool(std::string_view path, const std::vector<uintptr_t>& callers);
// The calling thread's Python stack, or kNoStack.
StackId pythonStack();
// The same in two steps. The first suits a signal handler, and returns how many bytes it has filled.
size_t copyPythonStack(char* copy, size_t room);
StackId internCopiedStack(std::string_view copy);
// Once per kernel.
uint32_t classify(const Kernel& kernel);
// As it is launched: whether a framework's schema tells what it accesses, so that watching would add little.
bool declaresAccesses(const Kernel& kernel);
// For a kernel with a convention, before `work` has accesses. The rest of that parameter is not searched for them.
void findUsedParts(const Work& work, UsedParts& parts);
// On the launching thread, before any work is recorded or captured. Work that has no `stack` gets the Python
// one; if it and `forwardStack` are both kNoStack afterwards, the recorder takes a native stack.
void annotate(Work& work);
}  // namespace frameworks

}  // namespace memlane
