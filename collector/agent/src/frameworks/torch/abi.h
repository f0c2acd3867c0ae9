// What the agent assumes of PyTorch's types on 64-bit Linux. test/frameworks/torch-abi.cpp holds these
// against a release's own headers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>

namespace memlane::torch::abi {

constexpr int kOldestVerified = 206;
constexpr int kNewestVerified = 216;
constexpr bool isVerified(int version) { return version >= kOldestVerified && version <= kNewestVerified; }

// In a table of virtual methods, the offset to the top of the object and the type information precede the slots.
constexpr size_t kTablePrefix = 2;

struct Device {
  int8_t type;
  int8_t index;
};
constexpr int8_t kCpu = 0, kCuda = 1;

struct Stream {
  Device device;
  int64_t id;  // 0 is the default stream.
};

struct DataPtr {
  void* data;
  void (*deleter)(void* context);
  void* context;
  Device device;
};
// c10::Allocator::allocate follows the two destructors.
constexpr size_t kAllocateSlot = 2;

struct MempoolId {
  uint64_t graph;
  uint64_t handle;
};

struct TraceEntry {
  enum Action {
    Alloc,
    FreeRequested,
    FreeCompleted,
    SegmentAlloc,
    SegmentFree,
    SegmentMap,
    SegmentUnmap,
    Snapshot,
    Oom
  };
  Action action;
  int8_t device;
  uint64_t address;
  void* context[2];
  void* stream;
  uint64_t size;
  MempoolId mempool;
};
constexpr bool tracesMempools(int version) { return version >= 208; }

enum class Scope : uint8_t { Function = 0, User = 7 };

// A copy constructor that is never defined has a type returned in place, as the one that it stands for is, and
// makes any copy fail to link.

// A null unique_ptr.
struct NoContext {
  NoContext() = default;
  NoContext(const NoContext&);
  void* pointer = nullptr;
};

struct RecordFunction;
struct Observer {
  NoContext (*start)(const RecordFunction* call);
  void (*end)(const RecordFunction* call, void* context);
};

// at::StepCallbacks, which begins with a SmallVector.
struct Callbacks {
  static constexpr uint32_t kInlineCapacity = 4;

  // Value-initialising would clear `inlineObservers` too.
  Callbacks() {}
  Callbacks(const Callbacks&);

  Observer* observers = inlineObservers;
  uint32_t count = 0;
  uint32_t capacity = kInlineCapacity;
  Observer inlineObservers[kInlineCapacity];
  // Only observers read it.
  uint64_t thread = 0;
  Scope scope = Scope::Function;
  bool needsInputs = false, needsOutputs = false, needsIds = false;
};

struct OptionalCallbacks {
  Callbacks value;
  bool present;
};

// Offsets in a RecordFunction. Its callee is a variant of a name and a schema.
constexpr int kCallCallee = 160, kCallCalleeIndex = 192, kCallInputs = 208;

// Offsets in an autograd Node: of its number, and from there to that of the thread that made it.
constexpr int nodeSequenceOffset(int version) { return version >= 213 ? 16 : 24; }
constexpr int kNodeSequenceToThread = 24;
// From there to its vector of edges, each of which begins with a pointer to a node.
constexpr bool knowsEdges(int version) { return version < 213; }
constexpr int kNodeSequenceToEdges = 32 + sizeof(std::mutex), kEdgeSize = 24;

// In Python's `Tensor`: the offset of the pointer to its TensorImpl, and the bytes from there to the end.
constexpr int wrappedTensorOffset(int version) { return version >= 210 ? 16 : 24; }
constexpr int kWrapperTail = 24;

struct IValue {
  const char* payload;
  uint32_t tag;
};
constexpr uint32_t kTensorTag = 1, kStorageTag = 2;
// Later tags, as distances from the list's.
constexpr uint32_t listTag(int version) { return version >= 209 ? 14 : 13; }
constexpr int kTupleTagStep = -3, kDeviceTagStep = 4, kStreamTagStep = 5, kGeneratorTagStep = 12;
constexpr int kListElements = 16;

// Offsets in a FunctionSchema, an Argument and an AliasInfo.
constexpr int kSchemaArguments = 64, kArgumentSize = 112, kArgumentAlias = 96, kArgumentIsOut = 105,
              kAliasIsWrite = 136;

// Offsets in a TensorImpl and a StorageImpl.
constexpr int kTensorStorage = 16, kStorageData = 16, kStorageBytes = 48;
constexpr int tensorShapeOffset(int version) { return version >= 213 ? 56 : 64; }

constexpr size_t kInlineDimensions = 5;
struct TensorShape {
  size_t dimensions;
  union {
    int64_t inlineSizesThenStrides[2 * kInlineDimensions];
    const int64_t* sizesThenStrides;
  };
  int64_t storageOffset;
  int64_t elements;
  uint16_t scalarType;
};

// By ScalarType. 0 stands for a quantised type.
inline constexpr uint8_t kElementBytes[] = {1, 1, 2, 4, 8, 2, 4, 8, 4, 8, 16, 1, 0, 0, 0,
                                            2, 0, 0, 1, 1, 1, 1, 2, 1, 1, 1,  1, 2, 4, 8};

}  // namespace memlane::torch::abi
