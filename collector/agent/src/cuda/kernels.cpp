#include "cuda/kernels.h"

#include <cstring>

#include "cuda/driver_memory.h"
#include "cuda/events.h"
#include "cuda/kernel_table.h"
#include "nccl/collectives.h"

namespace memlane {
namespace {

struct ThreadParameters : std::vector<uint8_t> {};

const uint8_t* gatherParameters(const KnownKernel& kernel, const Launch& launch) {
  ThreadParameters& bytes = threadState<ThreadParameters>();
  if (bytes.size() < kernel.parameterBytes) bytes.resize(kernel.parameterBytes);
  if (launch.parameters) {
    void** value = launch.parameters;
    for (auto [offset, size] : kernel.parameters) memcpy(bytes.data() + offset, *value++, size);
    return bytes.data();
  }
  const uint8_t* buffer = nullptr;
  size_t size = 0;
  for (void** option = launch.extra; option && *option != CU_LAUNCH_PARAM_END; option += 2) {
    if (*option == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const uint8_t*>(option[1]);
    if (*option == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const size_t*>(option[1]);
  }
  if (buffer && size >= kernel.parameterBytes) return buffer;
  std::fill(std::copy_n(buffer, buffer ? size : 0, bytes.begin()), bytes.begin() + kernel.parameterBytes, 0);
  return bytes.data();
}

void scan(const KnownKernel& kernel, const Launch& launch, WorkDraft& work) {
  Lock lock;
  AddressSet::Finder known(knownAddresses());
  for (const WordRun& run : kernel.wordRuns) {
    const uint8_t* value = launch.parameters ? static_cast<const uint8_t*>(launch.parameters[run.parameter])
                                             : work.parameterBytes + run.parameterOffset;
    for (uint32_t offset = run.start; offset < run.end; offset += sizeof(Address)) {
      Address word;
      memcpy(&word, value + (offset - run.parameterOffset), sizeof word);
      if (known.contains(word)) work.operands.push_back({word, kUnknownSize, false, run.mode, run.evidence, offset});
    }
  }
}

}  // namespace

WorkDraft describeLaunch(const Launch& launch, const char* name) {
  const KnownKernel& kernel = kernelOf(launch.function, name);
  WorkDraft work(WorkKind::Kernel, kernel.nameId);
  work.kernel = &kernel;
  std::copy_n(launch.grid, 3, work.grid);
  if (kernel.convention || !launch.parameters) work.parameterBytes = gatherParameters(kernel, launch);
  if (kernel.isNccl) noteIfNcclIsUnseen();
  scan(kernel, launch, work);
  return work;
}

void onLaunch(const Call& call, CUstream stream, const Launch& launch) {
  if (wantsWork()) submitWork(call, stream, describeLaunch(launch, call.kernelName));
}

// A kernel with programmatic stream serialisation may overlap its predecessor, but waits for it before
// touching its data. So it is taken as ordered, and likewise a wait for a programmatic event.
void onConfiguredLaunch(const Call& call, const CUlaunchConfig& config, CUfunction function, void** parameters,
                        void** extra) {
  CUevent programmatic = nullptr;
  for (unsigned i = 0; i < config.numAttrs; i++) {
    const CUlaunchAttribute& attribute = config.attrs[i];
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) programmatic = attribute.value.programmaticEvent.event;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE &&
        attribute.value.deviceUpdatableKernelNode.deviceUpdatable) {
      note(NoteKind::NotChecked, "Changes that the GPU made to a graph's kernel nodes were not seen.");
    }
    // This event shows only that the kernel has begun, so it is recorded ahead of it.
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) {
      onEventRecord(call, attribute.value.launchCompletionEvent.event, config.hStream, false);
    }
  }
  onLaunch(call, config.hStream, {function, {config.gridDimX, config.gridDimY, config.gridDimZ}, parameters, extra});
  if (!programmatic) return;
  onEventRecord(call, programmatic, config.hStream, false);
  note(NoteKind::NotChecked, "A programmatic event was taken to mean that its kernel had finished.");
}

}  // namespace memlane
