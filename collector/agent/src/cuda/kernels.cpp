#include "cuda/kernels.h"

#include <cstring>
#include <map>
#include <unordered_map>

#include "cuda/driver.h"
#include "cuda/driver_memory.h"
#include "cuda/events.h"
#include "cuda/signature.h"
#include "nccl/collectives.h"

namespace memlane {
namespace {

constexpr uint32_t kWord = sizeof(Address);

struct KnownKernel : Kernel {
  StringId nameId = 0;
  uint32_t parameterBytes = 0;
  std::vector<ParameterType> types;
  // NCCL's parameters hold its own queues and stale work, not the buffers.
  bool isNccl = false;
};

struct Kernels {
  std::unordered_map<CUfunction, const KnownKernel*> byHandle;
  // Compilers such as Triton give one name to kernels with different parameters.
  std::map<std::pair<std::string, std::vector<uint32_t>>, KnownKernel> byNameAndSizes;
};

struct ThreadParameters : std::vector<uint8_t> {};

template <class Query, class Handle>
std::vector<KernelParameter> queryParameters(const Query& query, Handle handle) {
  std::vector<KernelParameter> parameters;
  for (size_t offset, size; query(handle, parameters.size(), &offset, &size);) {
    parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(size)});
  }
  return parameters;
}

KnownKernel inspect(CUfunction function, const char* name) {
  if (!driver().cuFuncGetParamInfo.symbol) {
    note(NoteKind::NotChecked, "Kernels' operands are unknown, because the driver is older than CUDA 12.4.");
  }
  auto asKernel = reinterpret_cast<CUkernel>(function);
  KnownKernel kernel;
  kernel.parameters = queryParameters(driver().cuFuncGetParamInfo, function);
  bool isFunction = !kernel.parameters.empty();
  if (!isFunction) kernel.parameters = queryParameters(driver().cuKernelGetParamInfo, asKernel);
  bool isKernel = !isFunction && !kernel.parameters.empty();
  if (!name && (isKernel || !driver().cuFuncGetName(&name, function))) driver().cuKernelGetName(&name, asKernel);

  kernel.mangledName = name ? name : "unnamed kernel";
  kernel.name = demangle(kernel.mangledName.c_str());
  kernel.nameId = internString(kernel.name);
  kernel.isNccl = isNcclKernel(kernel.name);
  kernel.types = parameterTypes(kernel.name);
  if (kernel.types.size() != kernel.parameters.size()) {
    kernel.types.assign(kernel.parameters.size(), ParameterType::Other);
  }
  for (auto [offset, size] : kernel.parameters) kernel.parameterBytes = std::max(kernel.parameterBytes, offset + size);
  kernel.convention = frameworks::classify(kernel);
  return kernel;
}

const KnownKernel& kernelOf(CUfunction function, const char* name) {
  Kernels& kernels = processState<Kernels>();
  {
    Lock lock;
    auto known = kernels.byHandle.find(function);
    if (known != kernels.byHandle.end()) return *known->second;
  }
  KnownKernel kernel = inspect(function, name);
  std::vector<uint32_t> sizes;
  for (auto parameter : kernel.parameters) sizes.push_back(parameter.size);
  Lock lock;
  return *(kernels.byHandle[function] =
               &kernels.byNameAndSizes.try_emplace({kernel.mangledName, sizes}, kernel).first->second);
}

const uint8_t* gatherParameters(const KnownKernel& kernel, const Launch& launch) {
  ThreadParameters& bytes = threadState<ThreadParameters>();
  bytes.assign(kernel.parameterBytes, 0);
  if (launch.parameters) {
    void** value = launch.parameters;
    for (auto [offset, size] : kernel.parameters) memcpy(bytes.data() + offset, *value++, size);
    return bytes.data();
  }
  const void* buffer = nullptr;
  size_t size = 0;
  for (void** option = launch.extra; option && *option != CU_LAUNCH_PARAM_END; option += 2) {
    if (*option == CU_LAUNCH_PARAM_BUFFER_POINTER) buffer = option[1];
    if (*option == CU_LAUNCH_PARAM_BUFFER_SIZE) size = *static_cast<const size_t*>(option[1]);
  }
  if (buffer) memcpy(bytes.data(), buffer, std::min(size, bytes.size()));
  return bytes.data();
}

void scan(const KnownKernel& kernel, const uint8_t* bytes, std::vector<Operand>& operands) {
  Lock lock;
  const AddressSet& known = knownAddresses();
  for (size_t i = 0; i < kernel.parameters.size(); i++) {
    auto [start, size] = kernel.parameters[i];
    bool isPointer = size == kWord && kernel.types[i] != ParameterType::Number;
    Evidence evidence = isPointer ? Evidence::Parameter : Evidence::StructWord;
    Mode mode = kernel.types[i] == ParameterType::PointerToConst ? Mode::Read : Mode::Unknown;
    for (uint32_t offset = (start + kWord - 1) / kWord * kWord; offset + kWord <= start + size; offset += kWord) {
      Address word;
      memcpy(&word, bytes + offset, kWord);
      if (known.contains(word)) operands.push_back({word, kUnknownSize, false, mode, evidence, offset});
    }
  }
}

}  // namespace

WorkDraft describeLaunch(const Launch& launch, const char* name) {
  const KnownKernel& kernel = kernelOf(launch.function, name);
  WorkDraft work(WorkKind::Kernel, kernel.nameId);
  work.kernel = &kernel;
  work.parameterBytes = gatherParameters(kernel, launch);
  std::copy_n(launch.grid, 3, work.grid);
  if (kernel.isNccl) {
    noteIfNcclIsUnseen();
  } else {
    scan(kernel, work.parameterBytes, work.operands);
  }
  return work;
}

void forgetKernelHandles() {
  Lock lock;
  processState<Kernels>().byHandle.clear();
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
