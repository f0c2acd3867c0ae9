// The part of the mock driver that plays the agent's device code: a harvest sends what the scenario's kernels marked.
#include <thread>

#include "../../../collector/agent/src/backends/cuda/footprints/table.h"
#include "mock.h"

using namespace memlane::footprints;

namespace {

std::vector<Run> marked;
Word sent = 0;

void send(Ring& ring, Run run) {
  while (sent - __atomic_load_n(&ring.runsTaken, __ATOMIC_ACQUIRE) >= kRingRuns) std::this_thread::yield();
  Run& slot = ring.runs[sent++ % kRingRuns];
  slot.address = run.address;
  __atomic_store_n(&slot.facts, run.facts, __ATOMIC_RELEASE);
}

}  // namespace

void mock::runKernel(Kernel& kernel, CUgraphNode node, uint64_t grid, const std::vector<Marked>& accesses) {
  const Word offset = state().startKernel ? Word(state().startKernel(kernel, node, grid)) % kTableAlignment : 0;
  if (!offset) return;
  const Word tag = offset % kTags + grid % (1u << offset / kTags);
  for (auto [address, size, mark] : accesses) {
    marked.push_back({address, size << kRunSizeShift | tag << kRunTagShift | mark});
  }
}

CUresult cuLaunchKernel(CUfunction name, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        CUstream stream, void** arguments, void**) {
  if (mock::launchDelayKernel(reinterpret_cast<const char*>(name), stream, arguments)) return CUDA_SUCCESS;
  Ring& ring = **static_cast<Ring**>(arguments[1]);
  for (Run run : marked) send(ring, run);
  marked.clear();
  send(ring, {0, Word{*static_cast<uint32_t*>(arguments[2])} << kRunTagShift | kHarvested});
  return CUDA_SUCCESS;
}

// clang-format off
CUresult cuFuncGetModule(CUmodule* module, CUfunction f) { *module = (CUmodule)f; return CUDA_SUCCESS; }
CUresult cuModuleLoadData(CUmodule*, const void*) { return CUDA_SUCCESS; }
CUresult cuModuleGetFunction(CUfunction* f, CUmodule, const char* name) { *f = (CUfunction)name; return CUDA_SUCCESS; }
CUresult cuMemAlloc(CUdeviceptr* address, size_t) { *address = 0x7e0000000200; return CUDA_SUCCESS; }
CUresult cuMemHostRegister(void*, size_t, unsigned) { return CUDA_SUCCESS; }
CUresult cuMemHostGetDevicePointer(CUdeviceptr* at, void* host, unsigned) { *at = (CUdeviceptr)host; return CUDA_SUCCESS; }
CUresult cuMemsetD8Async(CUdeviceptr, unsigned char, size_t, CUstream) { return CUDA_SUCCESS; }
CUresult cuStreamCreate(CUstream*, unsigned) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream) { return CUDA_SUCCESS; }
// clang-format on
