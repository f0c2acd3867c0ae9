// Puts wrappers in the place of a loaded NCCL's own exports. The agent exports no name of NCCL's, so a program that
// probes for a function finds just what it would find alone.
#include <dlfcn.h>

#include <map>
#include <mutex>
#include <utility>

#include "backends/cuda/subscriber/interposer/linking.h"
#include "backends/cuda/work/collectives.h"
#include "core/shared_state.h"
#include "core/stacks/modules.h"
#include "core/symbols.h"
#include "frameworks/nccl/api.h"

namespace memlane::nccl {
namespace {

struct Wrapped {
  void* real;
  std::string_view name;
  Describer describe;
  const Library* library;
};

// A copy of NCCL 2.32 takes 34.
constexpr size_t kMostWrapped = 128;
Wrapped wrapped[kMostWrapped];
size_t wrappedCount = 0;

// A function of any type is passed all that could hold an argument, and gives back all that could hold its result.
constexpr size_t kWords = 24, kFloats = 8;
struct Returned {
  uint64_t first, second;
};

template <class Type, size_t>
using Each = Type;

template <class Words, class Floats>
struct Forwarders;

template <size_t... kWord, size_t... kFloat>
struct Forwarders<std::index_sequence<kWord...>, std::index_sequence<kFloat...>> {
  using Function = Returned(Each<uint64_t, kWord>..., Each<double, kFloat>...);

  [[gnu::noinline]] static Returned forward(const Wrapped& function, const uint64_t* words, const double* floats) {
    NcclCall call(function.name, *function.library);
    if (isAttached()) function.describe(call, words);
    const Returned returned = reinterpret_cast<Function*>(function.real)(words[kWord]..., floats[kFloat]...);
    call.finish(static_cast<int>(returned.first));
    return returned;
  }

  template <size_t kIndex>
  static Returned call(Each<uint64_t, kWord>... words, Each<double, kFloat>... floats) {
    const uint64_t allWords[] = {words...};
    const double allFloats[] = {floats...};
    return forward(wrapped[kIndex], allWords, allFloats);
  }

  template <size_t... kIndices>
  static void* at(size_t index, std::index_sequence<kIndices...>) {
    constexpr Function* kCalls[] = {call<kIndices>...};
    return reinterpret_cast<void*>(kCalls[index]);
  }
};

// A function that is left as it is launches kernels that are reported as unread.
void* wrapperFor(std::string_view name, void* function, const Library& library) {
  const Describer describe = name.substr(0, 4) == "nccl" ? describerFor(name) : nullptr;
  if (!describe || wrappedCount == kMostWrapped) return nullptr;
  wrapped[wrappedCount] = {function, name, describe, &library};
  using All = Forwarders<std::make_index_sequence<kWords>, std::make_index_sequence<kFloats>>;
  return All::at(wrappedCount++, std::make_index_sequence<kMostWrapped>());
}

struct Progress {
  std::mutex mutex;
  std::map<const link_map*, interposer::Replacements> replacements;
  std::atomic<uint64_t> loadsSeen{0};
};

// A thread may come here from a library's constructor, with the loader's lock. So none waits for that under the mutex.
void wrap(const std::string& path) {
  // The handle is kept, so that the library stays.
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  const link_map* module = nullptr;
  if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &module) != 0) return;
  Library found{module->l_addr, nullptr, nullptr, nullptr};
  const bool isNccl = lookUp(found.count, handle, "ncclCommCount") &&
                      lookUp(found.userRank, handle, "ncclCommUserRank") &&
                      lookUp(found.device, handle, "ncclCommCuDevice") &&
                      moduleHolding(reinterpret_cast<uintptr_t>(found.count)).loadBias == found.loadBias;
  if (!isNccl) return void(dlerror());
  Progress& progress = processState<Progress>();
  if (std::lock_guard guard(progress.mutex); !progress.replacements.count(module)) {
    const Library& library = addLibrary(found);
    progress.replacements[module] = interposer::replaceExports(
        *module, [&](std::string_view name, void* function) { return wrapperFor(name, function, library); });
  } else if (progress.replacements[module].empty()) {
    return;
  }
  // This waits for any library that another thread is loading.
  dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  std::lock_guard guard(progress.mutex);
  interposer::replaceImports(*module, std::exchange(progress.replacements[module], {}));
}

uint64_t loadsSoFar() {
  uint64_t loads = 0;
  forEachModule([&](const dl_phdr_info& info) { return loads = info.dlpi_adds, true; });
  return loads;
}

[[gnu::constructor]] void wrapLinkedLibrary() { frameworks::wrapCollectives(); }

}  // namespace
}  // namespace memlane::nccl

void memlane::frameworks::wrapCollectives() {
  // Its own look-ups come back here.
  static thread_local bool isWrapping = false;
  auto& loadsSeen = processState<nccl::Progress>().loadsSeen;
  const uint64_t loads = nccl::loadsSoFar();
  if (loads == loadsSeen || std::exchange(isWrapping, true)) return;
  for (const std::string& path : loadedModulePaths()) {
    if (contains(path.substr(path.rfind('/') + 1), "nccl")) nccl::wrap(path);
  }
  loadsSeen = loads;
  isWrapping = false;
}
