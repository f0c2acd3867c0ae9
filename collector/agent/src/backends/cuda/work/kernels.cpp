#include "backends/cuda/work/kernels.h"

#include <cstring>
#include <utility>

#include "backends/cuda/footprints/modules.h"
#include "backends/cuda/footprints/watch.h"
#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/memory/driver_memory.h"
#include "backends/cuda/ordering/events.h"
#include "backends/cuda/work/collectives.h"
#include "core/shared_state.h"

namespace memlane {
namespace {

// Repeats are looked for only among this many accesses, since a struct can hold a long table of pointers.
constexpr size_t kMaxCompared = 8;

thread_local const KnownKernel* launching = nullptr;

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
[[gnu::hot]] bool isRepeat(const std::vector<Access>& accesses, Address word, const WordRun& run) {
  bool repeat = false;
  for (size_t i = 0; i < std::min(accesses.size(), kMaxCompared); i++) {
    repeat |= (accesses[i].address == word) & (accesses[i].evidence == run.evidence) & (accesses[i].mode == run.mode);
  }
  return repeat;
}

[[gnu::always_inline]] inline void scanWords(const WordRun run, const AddressSet::Finder& known, WorkDraft& work) {
  std::vector<Access>& accesses = work.accesses;
  const bool keepsRepeats = work.kernel->convention;
  const auto* first = static_cast<const uint8_t*>(work.arguments[run.parameter]) + (run.start - run.parameterOffset);
  for (const uint8_t *at = first, *end = first + (run.end - run.start); at != end; at += sizeof(Address)) {
    Address word;
    memcpy(&word, at, sizeof word);
    if (MEMLANE_LIKELY(!known.mayContain(word))) continue;
    if ((!keepsRepeats && isRepeat(accesses, word, run)) || !known.contains(word)) continue;
    const auto offset = static_cast<uint32_t>(run.start + (at - first));
    accesses.emplace_back() = {word, kUnknownSize, false, run.mode, run.evidence, Remark::None, offset};
  }
}

[[gnu::noinline]] void scanParts(WordRun run, const UsedParts& parts, const AddressSet::Finder& known,
                                 WorkDraft& work) {
  for (size_t i = 0; i < parts.count; i++) {
    run.start = static_cast<uint16_t>(parts.ranges[i].offset);
    run.end = static_cast<uint16_t>(parts.ranges[i].offset + parts.ranges[i].size);
    scanWords(run, known, work);
  }
}

void scan(const KnownKernel& kernel, WorkDraft& work) {
  UsedParts parts;
  if (kernel.convention) frameworks::findUsedParts(work, parts);
  work.unusedWords = parts.unusedWords;
  Lock lock;
  const AddressSet::Finder known(knownAddresses());
  for (const WordRun& run : kernel.wordRuns) {
    if (MEMLANE_RARELY(parts.count && run.parameter == 0)) {
      scanParts(run, parts, known, work);
    } else {
      scanWords(run, known, work);
    }
  }
}

}  // namespace

[[gnu::hot]] WorkDraft describeLaunch(const Launch& launch, const KnownKernel& kernel) {
  WorkDraft work(WorkKind::Kernel, kernel.nameId);
  work.kernel = &kernel;
  work.function = launch.function;
  work.startsEarly = launch.startsEarly;
  std::copy_n(launch.grid, 3, work.grid);
  work.arguments = launch.parameters ? launch.parameters : unpack(kernel, launch.extra);
  if (kernel.isCollective) frameworks::noteIfCollectiveIsUnseen();
  scan(kernel, work);
  return work;
}

[[gnu::hot]] void beforeLaunch(const Call& call, CUstream stream, CUfunction function) {
  launching = fetchKernel(function);
  if (MEMLANE_LIKELY(!footprints::canWatch()) || !isRecording() || captureOf(call, stream).active) return;
  const Kernel& kernel = launching ? *launching : kernelOf(function, nullptr);
  if (footprints::prepareKernel(function, kernel))
    footprints::planWatch(call.context, {{nullptr, 0, &kernel, true}}, true);
}

[[gnu::hot]] void onLaunch(const Call& call, CUstream stream, const Launch& launch) {
  const KnownKernel* fetched = std::exchange(launching, nullptr);
  if (call.succeeded() && wantsWork()) {
    const KnownKernel& kernel = MEMLANE_LIKELY(fetched) ? *fetched : kernelOf(launch.function, call.kernelName);
    submitWork(call, stream, describeLaunch(launch, kernel));
  }
  footprints::finishWatch(call, stream);
}

[[gnu::hot]] void onConfiguredLaunch(const Call& call, const CUlaunchConfig* config, CUfunction function,
                                     void** parameters, void** extra) {
  if (!call.succeeded()) return footprints::finishWatch(call, nullptr);
  CUevent programmatic = nullptr;
  bool startsEarly = false;
  for (unsigned i = 0; i < config->numAttrs; i++) {
    const CUlaunchAttribute& attribute = config->attrs[i];
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION) {
      startsEarly = attribute.value.programmaticStreamSerializationAllowed;
    }
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) programmatic = attribute.value.programmaticEvent.event;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE &&
        attribute.value.deviceUpdatableKernelNode.deviceUpdatable) {
      noteBlindSpot(BlindSpot::GraphContents, "Changes that the GPU made to a graph's kernel nodes were not seen.");
    }
    // This event shows only that the kernel has begun, so it is recorded ahead of it.
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) {
      onEventRecord(call, attribute.value.launchCompletionEvent.event, config->hStream, false);
    }
  }
  onLaunch(call, config->hStream,
           {function, {config->gridDimX, config->gridDimY, config->gridDimZ}, parameters, extra, startsEarly});
  if (!programmatic) return;
  onEventRecord(call, programmatic, config->hStream, false);
  noteBlindSpot(BlindSpot::DependentLaunch, "A programmatic event was taken to mean that its kernel had finished.");
}

}  // namespace memlane
