#include "frameworks/class_pools.h"

#include <strings.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "core/shared_state.h"
#include "frameworks/mxnet/storage.h"
#include "frameworks/rmm/pools.h"
#include "frameworks/tensorflow/running_op.h"
#include "frameworks/xla/autotuning.h"
#include "frameworks/xla/bfc_pool.h"
#include "frameworks/xla/preallocation.h"

namespace memlane {
namespace {

constexpr std::string_view kMxnet = "/libmxnet";

struct Tried {
  std::string path;
  std::string_view framework;
  bool recognised;
};

struct Libraries {
  std::mutex hooking;
  uint64_t loadsSeen = 0;
  // The first library of each name.
  std::map<std::string_view, Tried> tried;
};

template <class Hook>
void hookOnce(std::string_view module, std::string_view framework, Hook hook) {
  auto& tried = processState<Libraries>().tried;
  const std::vector<Module> found = modulesNamed(module);
  if (!found.empty() && !tried.count(module)) tried[module] = {found[0].path, framework, hook(found[0])};
}

// JAX's `vmm` allocator keeps freed mappings for reuse.
bool hasUnhookedPool(xla::LibraryIndex index) {
  const char* allocator = getenv("XLA_PYTHON_CLIENT_ALLOCATOR");
  return index == xla::kJax && allocator && strcasecmp(allocator, "vmm") == 0;
}

// Empty if the library at `path` is not hooked, which a notice explains where it was tried.
std::string_view hookedModule(std::string_view path) {
  Libraries& libraries = processState<Libraries>();
  const std::lock_guard hooking(libraries.hooking);
  for (const auto& [module, library] : libraries.tried) {
    if (library.path != path) continue;
    if (library.recognised) return module;
    note(NoteKind::Notice, "The allocator of this build of " + std::string(library.framework) +
                               " was not recognised: it is of another release, or stripped of its symbols.");
  }
  return {};
}

}  // namespace

void hookNewLibraries() {
  if (!isAttached()) return;
  Libraries& libraries = processState<Libraries>();
  const uint64_t loads = moduleLoads();
  const std::lock_guard hooking(libraries.hooking);
  if (std::exchange(libraries.loadsSeen, loads) == loads) return;
  for (const xla::LibraryIndex index : {xla::kJax, xla::kTensorFlow}) {
    hookOnce(xla::kLibraries[index].module, xla::kLibraries[index].framework, [&](const Module& library) {
      if (index == xla::kJax) xla::followCompilations(library);
      if (index == xla::kTensorFlow) tensorflow::findOpNames(library);
      xla::findPreallocation(index, library);
      return xla::hookBfcPools(index, library);
    });
  }
  hookOnce(kMxnet, "MXNet", mxnet::hookStorage);
}

StringId runningOpName() {
  const StringId op = tensorflow::runningOp();
  return op ? op : xla::autotuningName();
}

StackId runningOpStack() {
  const StackId op = tensorflow::runningOpStack();
  return op ? op : xla::autotuningStack();
}

void frameworks::onStreamCreated() { hookNewLibraries(); }

PoolId frameworks::growingPool(int device) {
  const PoolId bfc = xla::growingBfcPool(device);
  return bfc ? bfc : mxnet::growingPool(device);
}

bool frameworks::isPreallocation(uint64_t size, StreamId stream) { return xla::isPreallocation(size, stream); }

bool frameworks::bypassesPool(std::string_view path, const std::vector<uintptr_t>& callers) {
  if (rmm::showsBlocks(path)) return true;
  const std::string_view module = hookedModule(path);
  for (const xla::LibraryIndex index : {xla::kJax, xla::kTensorFlow}) {
    if (module == xla::kLibraries[index].module)
      return !hasUnhookedPool(index) && !xla::isInBfcAllocator(index, callers);
  }
  return module == kMxnet && !mxnet::isInManager(callers);
}

}  // namespace memlane
