// What the scenarios share. `program NAME` runs one.
#pragma once

#include <map>
#include <string>

#include "mock.h"

// A successful call, and one whose body runs inside it and gives the result.
#define CALL(name, ...)                                            \
  do {                                                             \
    name##_params parameters{__VA_ARGS__};                         \
    mock::report(CUPTI_DRIVER_TRACE_CBID_##name, &parameters, {}); \
  } while (false)
#define CALL_DOING(body, name, ...)                                  \
  do {                                                               \
    name##_params parameters{__VA_ARGS__};                           \
    mock::report(CUPTI_DRIVER_TRACE_CBID_##name, &parameters, body); \
  } while (false)

inline std::map<std::string, void (*)()> scenarios;

#define SCENARIO(name)                                        \
  static void name();                                         \
  static const bool name##Listed = (scenarios[#name] = name); \
  static void name()

constexpr CUdeviceptr A = 0x7f0000001000, B = 0x7f0000002000, C = 0x7f0000003000, PINNED = 0x7f0000100000;
constexpr size_t SIZE = 4096;

inline CUresult fails() { return CUDA_ERROR_INVALID_VALUE; }
inline void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }
inline CUevent event(uintptr_t number) { return reinterpret_cast<CUevent>(number); }

// The driver has a copy, for which the program would otherwise export its own.
[[gnu::visibility("hidden")]] inline CUdeviceptr allocate(CUdeviceptr address, size_t size = SIZE) {
  CALL(cuMemAlloc_v2, &address, size);
  return address;
}

inline CUstream newStream(unsigned flags = CU_STREAM_NON_BLOCKING) {
  auto handle = reinterpret_cast<CUstream>(new mock::Stream{flags});
  CALL(cuStreamCreate, &handle, flags);
  return handle;
}

inline mock::Stream& mocked(CUstream handle) { return *reinterpret_cast<mock::Stream*>(handle); }
inline CUfunction function(mock::Kernel& kernel) { return reinterpret_cast<CUfunction>(&kernel); }

// In a capture, adds a node after the stream's last.
inline mock::Node* captureNode(CUstream handle, CUgraphNodeType type) {
  if (!handle || !mocked(handle).capture) return nullptr;
  mock::Stream& stream = mocked(handle);
  mock::Node* node = stream.capture->nodes.emplace_back(new mock::Node());
  node->parameters.type = type;
  if (stream.lastNode) stream.capture->edges.emplace_back(reinterpret_cast<mock::Node*>(stream.lastNode), node);
  stream.lastNode = reinterpret_cast<CUgraphNode>(node);
  return node;
}

template <class... Arguments>
void launch(mock::Kernel& kernel, CUstream stream, Arguments... arguments) {
  void* values[] = {&arguments...};
  captureNode(stream, CU_GRAPH_NODE_TYPE_KERNEL);
  CALL(cuLaunchKernel, function(kernel), 1, 1, 1, 1, 1, 1, 0, stream, values, nullptr);
}

inline mock::Kernel fill{"_Z4fillPi", {8}};
