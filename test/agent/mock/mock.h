// A mock of the driver and CUPTI. It executes nothing: a scenario states each call's arguments and
// result, the mock reports them to the subscriber, and it answers the queries that the agent makes.
#pragma once

#include <cupti.h>

#include <functional>
#include <string_view>
#include <vector>

namespace mock {

struct Kernel {
  const char* name;
  std::vector<size_t> parameterSizes;
  // A CUkernel, which the queries for a CUfunction refuse.
  bool fromLibrary = false;
};

struct Graph;

struct Node {
  CUgraphNodeParams parameters{};
  Graph* child = nullptr;
  Node* original = nullptr;
};

struct Graph {
  std::vector<Node*> nodes;
  std::vector<std::pair<Node*, Node*>> edges;
  // Edges that lead to it are programmatic.
  Node* startsEarly = nullptr;
  // Edges that lead to it leave the launch-order port.
  Node* awaitsStart = nullptr;
};

struct Stream {
  unsigned flags = CU_STREAM_NON_BLOCKING;
  Graph* capture = nullptr;
  CUgraphNode lastNode = nullptr;
  // Null for the current one.
  CUcontext context = nullptr;
};

// On device 1. No call is seen to create it.
inline const auto kUnseenContext = reinterpret_cast<CUcontext>(0x300);

// More than any header has.
constexpr size_t kCallNumbers = 2000;

struct State {
  CUpti_CallbackFunc callback = nullptr;
  std::vector<bool> enabled = std::vector<bool>(kCallNumbers);
  CUcontext context = reinterpret_cast<CUcontext>(0x100);
  // Queued host functions.
  std::vector<std::function<void()>> hostFunctions;
  // Memory that the driver holds without any call having acquired it.
  CUdeviceptr moduleVariable = 0;
  // The Sanitizer API's. Returns what the kernel's patches are given.
  const void* (*startKernel)(Kernel& kernel, CUgraphNode node, uint64_t grid) = nullptr;
};

State& state();
void initialise();
// `body` runs between the entry and exit callbacks.
void report(CUpti_CallbackId id, const void* parameters, const std::function<CUresult()>& body);
// A call that is newer than the headers.
void reportNewer(const char* symbol, const void* parameters);
void destroyContext();
// As one of the driver's own threads might.
void readAsDriver(const char* memory, size_t size);

struct Marked {
  uint64_t address, size;
  uint32_t mark;
};
// Inside a launch: the kernel starts, and makes these accesses.
void runKernel(Kernel& kernel, CUgraphNode node, uint64_t grid, const std::vector<Marked>& accesses);

// For the few scenarios whose work has to run.
void enqueue(CUstream stream, std::function<void()> work);
void waitForStream(CUstream waiter, CUstream other);
void finishStreams();
// False for any other kernel of the agent's.
bool launchDelayKernel(std::string_view name, CUstream stream, void** arguments);

}  // namespace mock
