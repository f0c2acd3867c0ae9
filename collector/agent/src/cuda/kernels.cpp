#include "cuda/kernels.h"

#include <cstring>

#include "cuda/driver_memory.h"
#include "cuda/events.h"
#include "cuda/kernel_table.h"
#include "nccl/collectives.h"

namespace memlane {
namespace {

// Repeats are looked for only among this many operands, since a struct can hold a long table of pointers.
constexpr size_t kMaxCompared = 8;

// For a launch that passes all its parameters in one buffer.
struct Unpacked {
  std::vector<const void*> arguments;
  std::vector<uint8_t> paddedBuffer;
};

const void* const* unpack(const KnownKernel& kernel, void** extra) {
  const uint8_t* buffer = nullptr;
  size_t size = 0;
  for (void** option = extra; option && *option != CU_LAUNCH_PARAM_END; option += 2) {
    if (*option == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<const uint8_t*>(option[1]);
    if (*option == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const size_t*>(option[1]);
  }
  Unpacked& unpacked = threadState<Unpacked>();
  if (!buffer || size < kernel.parameterBytes) {
    unpacked.paddedBuffer.assign(kernel.parameterBytes, 0);
    std::copy_n(buffer, buffer ? size : 0, unpacked.paddedBuffer.begin());
    buffer = unpacked.paddedBuffer.data();
  }
  unpacked.arguments.clear();
  for (const KernelParameter& parameter : kernel.parameters) unpacked.arguments.push_back(buffer + parameter.offset);
  return unpacked.arguments.data();
}

// cuBLAS hands a kernel each of its matrices half a dozen times.
bool isRepeat(const std::vector<Operand>& operands, Address word, const WordRun& run) {
  bool repeat = false;
  for (size_t i = 0; i < std::min(operands.size(), kMaxCompared); i++) {
    repeat |= (operands[i].address == word) & (operands[i].evidence == run.evidence) & (operands[i].mode == run.mode);
  }
  return repeat;
}

void scan(const KnownKernel& kernel, WorkDraft& work) {
  std::vector<Operand>& operands = work.operands;
  const bool keepsRepeats = kernel.convention;
  Lock lock;
  const AddressSet::Finder known(knownAddresses());
  for (const WordRun run : kernel.wordRuns) {
    const auto* first = static_cast<const uint8_t*>(work.arguments[run.parameter]) + (run.start - run.parameterOffset);
    for (const uint8_t *at = first, *end = first + (run.end - run.start); at != end; at += sizeof(Address)) {
      Address word;
      memcpy(&word, at, sizeof word);
      if (MEMLANE_LIKELY(!known.mayContain(word))) continue;
      if ((!keepsRepeats && isRepeat(operands, word, run)) || !known.contains(word)) continue;
      Record::expect(word);
      operands.emplace_back() = {word,     kUnknownSize, false,
                                 run.mode, run.evidence, static_cast<uint32_t>(run.start + (at - first))};
    }
  }
}

}  // namespace

[[gnu::hot]] WorkDraft describeLaunch(const Launch& launch, const char* name) {
  const KnownKernel& kernel = kernelOf(launch.function, name);
  __builtin_prefetch(kernel.parameters.data());
  WorkDraft work(WorkKind::Kernel, kernel.nameId);
  work.kernel = &kernel;
  std::copy_n(launch.grid, 3, work.grid);
  work.arguments = launch.parameters ? launch.parameters : unpack(kernel, launch.extra);
  if (kernel.isNccl) noteIfNcclIsUnseen();
  scan(kernel, work);
  return work;
}

[[gnu::hot]] void onLaunch(const Call& call, CUstream stream, const Launch& launch) {
  if (wantsWork()) submitWork(call, stream, describeLaunch(launch, call.kernelName));
}

// A kernel with programmatic stream serialisation may overlap its predecessor, but waits for it before
// touching its data. So it is taken as ordered, and likewise a wait for a programmatic event.
[[gnu::hot]] void onConfiguredLaunch(const Call& call, const CUlaunchConfig& config, CUfunction function,
                                     void** parameters, void** extra) {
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
