#include "frameworks/xla/autotuning.h"

#include "core/exports.h"
#include "core/library_class.h"
#include "core/stacks/native_stack.h"
#include "frameworks/python/waiting_calls.h"

namespace memlane::xla {
namespace {

using Function = void* (*)(void* arguments);

// The start of PJRT_Api in pjrt_c_api.h, which only grows within a major version.
struct PjrtApi {
  size_t size;
  void* extensions;
  size_t versionSize;
  void* versionExtensions;
  int major;
  int minor;
  Function earlier[20];
  Function clientCompile;
};

// Written before the wrapper can run.
Function originalCompile;
const LibraryClass* autotuner;
python::WaitingCalls compilations;

void* compile(void* arguments) {
  const uint64_t call = compilations.begin();
  void* error = originalCompile(arguments);
  compilations.end(call);
  return error;
}

}  // namespace

void followCompilations(const Module& plugin) {
  const auto getApi = reinterpret_cast<PjrtApi* (*)()>(findExport(plugin.path.c_str(), "GetPjrtApi"));
  PjrtApi* api = getApi ? getApi() : nullptr;
  if (!api || api->size < sizeof *api || api->major != 0) return;
  autotuner = new LibraryClass(plugin, "3xla9Autotuner");
  originalCompile = api->clientCompile;
  overwritePointer(reinterpret_cast<void**>(&api->clientCompile), reinterpret_cast<void*>(compile));
}

StringId autotuningName() {
  return compilations.any() && autotuner->isAmong(nativeCallers()) ? internString("xla::autotune") : 0;
}

StackId autotuningStack() {
  const StringId name = autotuningName();
  if (!name) return kNoStack;
  return internStack(compilations.soleStack(), internFrame(internString("xla"), 0, name, Language::Operator));
}

}  // namespace memlane::xla
