#include "backends/cuda/work/kernel_table.h"

#include <map>

#include "backends/cuda/driver.h"
#include "backends/cuda/work/collectives.h"
#include "backends/cuda/work/signature.h"
#include "core/flat_map.h"
#include "core/shared_state.h"

namespace memlane {
namespace {

// With the kernel's two arrays, so that all three can be fetched at once.
struct Handled {
  const KnownKernel* kernel;
  const WordRun* wordRuns;
  const KernelParameter* parameters;
};

struct Kernels {
  FlatMap<Handled> byHandle;
  // Compilers such as Triton give one name to kernels with different parameters.
  std::map<std::pair<std::string, std::vector<uint32_t>>, KnownKernel> byNameAndSizes;
};

template <class Query, class Handle>
std::vector<KernelParameter> queryParameters(const Query& query, Handle handle) {
  std::vector<KernelParameter> parameters;
  for (size_t offset, size; query(handle, parameters.size(), &offset, &size);) {
    parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(size)});
  }
  return parameters;
}

std::vector<WordRun> wordRunsOf(const Kernel& kernel) {
  constexpr uint32_t kWord = sizeof(Address);
  std::vector<ParameterType> types = parameterTypes(kernel.name);
  if (types.size() != kernel.parameters.size()) types.assign(kernel.parameters.size(), ParameterType::Other);
  std::vector<WordRun> runs;
  for (uint16_t i = 0; i < types.size(); i++) {
    auto [offset, size] = kernel.parameters[i];
    // Parameters take at most 32 KiB.
    auto start = static_cast<uint16_t>((offset + kWord - 1) / kWord * kWord);
    auto end = static_cast<uint16_t>((offset + size) / kWord * kWord);
    if (start >= end) continue;
    bool isPointer = size == kWord && types[i] != ParameterType::Number;
    runs.push_back({i, static_cast<uint16_t>(offset), start, end,
                    types[i] == ParameterType::PointerToConst ? Mode::Read : Mode::Unknown,
                    isPointer ? Evidence::Parameter : Evidence::StructWord});
  }
  return runs;
}

KnownKernel inspect(CUfunction function, const char* name) {
  if (!driver().cuFuncGetParamInfo.symbol) {
    noteBlindSpot(BlindSpot::UnreadCall, "Kernels' accesses are unknown, because the driver is older than CUDA 12.4.");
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
  kernel.isCollective = frameworks::isCollectiveKernel(kernel.name);
  // A collective's parameters hold its library's queues and stale work, not the buffers.
  if (!kernel.isCollective) kernel.wordRuns = wordRunsOf(kernel);
  for (auto [offset, size] : kernel.parameters)
    kernel.parameterBytes = std::max<uint16_t>(kernel.parameterBytes, offset + size);
  kernel.convention = frameworks::classify(kernel);
  return kernel;
}

[[gnu::cold, gnu::noinline]] const KnownKernel& learn(CUfunction function, const char* name) {
  KnownKernel kernel = inspect(function, name);
  std::vector<uint32_t> sizes;
  for (auto parameter : kernel.parameters) sizes.push_back(parameter.size);
  Lock lock;
  Kernels& kernels = processState<Kernels>();
  const KnownKernel& kept = kernels.byNameAndSizes.try_emplace({kernel.mangledName, sizes}, kernel).first->second;
  if (function) kernels.byHandle.put(addressOf(function), {&kept, kept.wordRuns.data(), kept.parameters.data()});
  return kept;
}

}  // namespace

[[gnu::hot]] const KnownKernel* fetchKernel(CUfunction function) {
  Lock lock;
  const Handled* known = processState<Kernels>().byHandle.find(addressOf(function));
  if (!known) return nullptr;
  __builtin_prefetch(&known->kernel->convention);
  __builtin_prefetch(known->wordRuns);
  __builtin_prefetch(known->parameters);
  return known->kernel;
}

const KnownKernel& kernelOf(CUfunction function, const char* name) {
  const KnownKernel* known = fetchKernel(function);
  return known ? *known : learn(function, name);
}

void forgetKernelHandles() {
  Lock lock;
  processState<Kernels>().byHandle.clear();
}

}  // namespace memlane
