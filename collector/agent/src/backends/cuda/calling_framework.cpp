#include "backends/cuda/calling_framework.h"

#include <cstdlib>

#include "core/stacks/modules.h"
#include "core/stacks/native_stack.h"

namespace memlane {
namespace {

struct Owner {
  // Part of the path of the module that calls CUDA.
  std::string_view module;
  // Empty where it does not pool that kind of memory.
  std::string_view ofDeviceMemory;
  std::string_view ofHostMemory;
  // With this variable set to one of these words, each piece of device memory comes from the driver.
  const char* variable = nullptr;
  std::string_view unpooledValues = {};
  bool revalidatesGraphs = false;
};

constexpr Owner kOwners[] = {
    {"/libc10_cuda", "PyTorch", "", "PYTORCH_NO_CUDA_MEMORY_CACHING", "1"},
    {"/libtorch_cuda.", "", "PyTorch's pinned allocator"},
    {"/cupy_backends/", "CuPy", "CuPy's pinned pool"},
    {"/xla_cuda", "XLA", "XLA's pinned pool", "XLA_PYTHON_CLIENT_ALLOCATOR", "platform cuda_async", true},
    {"/jaxlib/", "XLA", "XLA's pinned pool", "XLA_PYTHON_CLIENT_ALLOCATOR", "platform cuda_async", true},
    {"/libtensorflow", "TensorFlow", "TensorFlow's pinned pool", "TF_GPU_ALLOCATOR", "cuda_malloc cuda_malloc_async",
     true},
    {"/_pywrap_tensorflow", "TensorFlow", "TensorFlow's pinned pool", "TF_GPU_ALLOCATOR",
     "cuda_malloc cuda_malloc_async", true},
    {"/libmxnet", "MXNet", "MXNet's pinned pool", "MXNET_GPU_MEM_POOL_TYPE", "Unpooled"},
    {"/libonnxruntime_providers", "ONNX Runtime", "ONNX Runtime's pinned arena"},
    {"/librmm", "RMM", "RMM"},
    {"/rmm/", "RMM", "RMM"},
};

bool isUnpooled(const Owner& owner) {
  const char* value = owner.variable ? getenv(owner.variable) : nullptr;
  return value && contains(" " + std::string(owner.unpooledValues) + " ", " " + std::string(value) + " ");
}

std::string firstModuleOf(const std::vector<uintptr_t>& callers) {
  for (uintptr_t address : callers) {
    Module module = moduleHolding(address);
    if (!isBeneathProgram(module) && !contains(module.path, "/libcudart")) return module.path;
  }
  return "";
}

// Null for any other module.
const Owner* ownerOf(std::string_view module) {
  for (const Owner& owner : kOwners) {
    if (contains(module, owner.module)) return &owner;
  }
  return nullptr;
}

}  // namespace

std::string callingModule() { return firstModuleOf(nativeCallers()); }

bool callerIsNccl() { return contains(callingModule(), "/libnccl"); }

bool callerRevalidatesGraphs() {
  const Owner* owner = ownerOf(callingModule());
  return owner && owner->revalidatesGraphs;
}

std::string_view opaqueOwnerOf(Registration registration) {
  if (registration == Registration::StreamOrdered || registration == Registration::Ipc) return {};
  const std::vector<uintptr_t> callers = nativeCallers();
  const std::string module = firstModuleOf(callers);
  const Owner* owner = ownerOf(module);
  if (!owner || frameworks::bypassesPool(module, callers)) return {};
  bool onHost = registration == Registration::HostAllocated || registration == Registration::HostRegistered;
  std::string_view name = onHost ? owner->ofHostMemory : owner->ofDeviceMemory;
  // No setting opens up a pinned pool.
  return onHost || !isUnpooled(*owner) ? name : "";
}

}  // namespace memlane
