#include "backends/cuda/subscriber/interposer/interposer.h"

#include <dlfcn.h>

#include <cstdlib>
#include <mutex>
#include <utility>

#include "backends/cuda/startup.h"
#include "backends/cuda/subscriber/interposer/linking.h"
#include "backends/cuda/subscriber/interposer/teardown.h"
#include "backends/cuda/subscriber/interposer/wrappers.h"
#include "core/stacks/modules.h"

namespace memlane::interposer {
namespace {

enum class Stage { Untouched, ExportsReplaced, Wrapped, Refused };

std::atomic<Stage> stage{Stage::Untouched};
std::mutex staging;
thread_local bool initialising = false;

struct Wrappers : Replacements {};

CUresult (*realInit)(unsigned);

CUresult init(unsigned flags) {
  wrapDriver();
  if (stage != Stage::Wrapped) return realInit(flags);
  const bool outer = std::exchange(initialising, true);
  const CUresult result = realInit(flags);
  initialising = outer;
  // Another tool may call cuInit from inside it.
  if (result == CUDA_SUCCESS && !outer) startAgent([] { return startDelivering(), std::string(); });
  return result;
}

template <class... Rest>
struct ProcAddress {
  static inline CUresult (*real)(const char*, void**, int, cuuint64_t, Rest...);

  // The driver answers with the address of the export that has the version asked for.
  static CUresult get(const char* symbol, void** function, int version, cuuint64_t flags, Rest... rest) {
    const CUresult result = real(symbol, function, version, flags, rest...);
    if (result != CUDA_SUCCESS) return result;
    std::lock_guard guard(staging);
    const Wrappers& wrappers = processState<Wrappers>();
    if (auto wrapper = wrappers.find(*function); wrapper != wrappers.end()) *function = wrapper->second;
    return result;
  }
};
using ProcAddress1 = ProcAddress<>;
using ProcAddress2 = ProcAddress<CUdriverProcAddressQueryResult*>;

void* replacementFor(std::string_view symbol, void* function) {
  if (symbol == "cuInit") return substitute(init, realInit, function);
  if (symbol == "cuGetProcAddress") return substitute(ProcAddress1::get, ProcAddress1::real, function);
  if (symbol == "cuGetProcAddress_v2") return substitute(ProcAddress2::get, ProcAddress2::real, function);
  if (void* wrapper = teardownWrapperFor(symbol, function)) return wrapper;
  return isDriverCall(symbol) ? wrapperFor(symbol, function) : nullptr;
}

// The wrappers depend on x86-64's calling convention, and --deep hears of calls from the Sanitizer API.
bool isWanted() {
#ifdef __x86_64__
  const char* choice = getenv("MEMLANE_INTERPOSE");
  return getenv("MEMLANE_LOG_DIR") && !isDeep() && !(choice && choice == std::string_view("0"));
#else
  return false;
#endif
}

// It also waits for any library that another thread is loading.
const link_map* findDriver() {
  void* handle = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  const link_map* driver = nullptr;
  if (handle) dlinfo(handle, RTLD_DI_LINKMAP, &driver);
  return driver;
}

bool wrapImports(const link_map& driver, bool programHasRun) {
  // Addresses that were handed out already cannot be taken back.
  const bool mayHoldAddresses = programHasRun && (isImported(driver, reinterpret_cast<void*>(ProcAddress1::real)) ||
                                                  isImported(driver, reinterpret_cast<void*>(ProcAddress2::real)));
  const Wrappers& wrappers = processState<Wrappers>();
  return !wrappers.empty() && !lacksWrappers() && !mayHoldAddresses && replaceImports(driver, wrappers);
}

// A thread may come here from a library's constructor, with the loader's lock. So none waits for that under the mutex.
void wrap(bool programHasRun) {
  if (stage >= Stage::Wrapped || !isWanted()) return;
  const link_map* driver = findDriver();
  if (!driver) return;
  if (std::lock_guard guard(staging); stage == Stage::Untouched) {
    static_cast<Replacements&>(processState<Wrappers>()) = replaceExports(*driver, replacementFor);
    stage = Stage::ExportsReplaced;
  }
  findDriver();
  std::lock_guard guard(staging);
  if (stage == Stage::ExportsReplaced) stage = wrapImports(*driver, programHasRun) ? Stage::Wrapped : Stage::Refused;
}

[[gnu::constructor]] void wrapLinkedDriver() {
  for (const std::string& path : loadedModulePaths()) {
    if (contains(path, "/libcuda.so")) wrap(false);
  }
}

}  // namespace

void wrapDriver() { wrap(true); }

bool isAboutToSubscribe() { return initialising; }

}  // namespace memlane::interposer
