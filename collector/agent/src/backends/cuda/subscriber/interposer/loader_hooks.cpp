// The two calls of the dynamic loader that the interposer has to hear of.
#ifdef __x86_64__
#include <dlfcn.h>

#include <cstring>

#include "backends/cuda/subscriber/interposer/interposer.h"
#include "backends/cuda/subscriber/interposer/wrappers.h"
#include "backends/cuda/work/collectives.h"
#include "core/host/libc.h"

namespace memlane::interposer {
namespace {

using Dlsym = void*(void*, const char*);

// An allocator or a sanitizer may call dlsym before any constructor has run.
std::atomic<Dlsym*> nextDlsym{nullptr};

MEMLANE_NEXT(dlclose, int(void*))

}  // namespace

extern "C" [[gnu::used]] Dlsym* beforeDlsym(const char* symbol) {
  if (!nextDlsym) {
    auto* ofLibc = reinterpret_cast<Dlsym*>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
    nextDlsym = reinterpret_cast<Dlsym*>(ofLibc(RTLD_NEXT, "dlsym"));
  }
  if (symbol && isDriverCall(symbol)) wrapDriver();
  if (symbol && strncmp(symbol, "nccl", 4) == 0) frameworks::wrapCollectives();
  return nextDlsym;
}

// What dlsym finds depends on who calls it. Only a jump keeps the caller's return address.
extern "C" [[gnu::naked]] MEMLANE_EXPORT void* dlsym(void*, const char*) noexcept {
  asm(R"(
    push %rdi; push %rsi; push %rsi; .cfi_adjust_cfa_offset 24
    mov %rsi, %rdi
    call beforeDlsym
    pop %rsi; pop %rsi; pop %rdi; .cfi_adjust_cfa_offset -24
    jmp *%rax
  )");
}

// The runtime unloads a closed library's kernels without a call that is seen.
extern "C" MEMLANE_EXPORT int dlclose(void* library) noexcept {
  const int result = next_dlclose.get()(library);
  if (isDelivering()) deliverModuleUnload();
  return result;
}

}  // namespace memlane::interposer
#endif
