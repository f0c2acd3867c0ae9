#include "backends/cuda/contexts.h"

#include <atomic>
#include <map>
#include <set>
#include <string>

#include "backends/cuda/card/card.h"
#include "backends/cuda/driver.h"
#include "core/job.h"
#include "core/log/log.h"
#include "core/log/records.generated.h"

namespace memlane {
namespace {

struct Registry {
  std::map<CUcontext, ContextInfo> contexts;
  std::map<int, ContextInfo> primaryContexts;
  std::set<int> describedDevices;
  ContextId contextCount = 0;
};

// As nvidia-smi spells it, without the prefix. Empty if the driver does not say.
std::string uuidOf(int device) {
  CUuuid uuid;
  std::string text;
  if (!driver().deviceUuid(&uuid, device)) return text;
  for (size_t i = 0; i < sizeof uuid.bytes; i++) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    for (int shift : {4, 0}) text += "0123456789abcdef"[uuid.bytes[i] >> shift & 15];
  }
  return text;
}

void describeDevice(int device) {
  if (Lock lock; !processState<Registry>().describedDevices.insert(device).second) return;
  char name[256] = {};
  size_t totalBytes = kUnknownSize;
  driver().cuDeviceGetName(name, sizeof name - 1, device);
  driver().cuDeviceTotalMem(&totalBytes, device);
  const std::string uuid = uuidOf(device);
  if (static std::atomic<bool> noted{false}; !noted.exchange(true)) noteDriverVersions();
  {
    Lock lock;
    markGpuUsed();
    records::device(device, name, totalBytes, uuid);
    noteJob();
  }
  readCard(device, CardOccasion::Context);
}

CUdevice deviceOf(CUcontext context) {
  const Driver& cuda = driver();
  CUdevice device = 0;
  if (cuda.deviceOfContext(&device, context)) return device;
  CUcontext current = nullptr;
  cuda.cuCtxGetCurrent(&current);
  const bool pushed = current != context && cuda.cuCtxPushCurrent(context);
  cuda.cuCtxGetDevice(&device);
  if (pushed) cuda.cuCtxPopCurrent(&current);
  return device;
}

}  // namespace

[[gnu::noinline]] ContextInfo primaryContext(int device) {
  Registry& registry = processState<Registry>();
  ContextInfo& info = registry.primaryContexts[device];
  if (!info.id) info = {++registry.contextCount, device};
  return info;
}

CUcontext primaryHandle(int device) {
  Lock lock;
  Registry& registry = processState<Registry>();
  const auto primary = registry.primaryContexts.find(device);
  if (primary == registry.primaryContexts.end()) return nullptr;
  for (auto& [handle, info] : registry.contexts) {
    if (info.id == primary->second.id) return handle;
  }
  return nullptr;
}

void onContextCreated(CUcontext context, CUdevice device, bool primary) {
  describeDevice(device);
  Lock lock;
  Registry& registry = processState<Registry>();
  ContextInfo& info = registry.contexts[context];
  if (!info.id) info = primary ? primaryContext(device) : ContextInfo{++registry.contextCount, device};
}

ContextInfo contextOf(CUcontext context) {
  if (!context) return {};
  auto& contexts = processState<Registry>().contexts;
  {
    Lock lock;
    if (auto known = contexts.find(context); known != contexts.end()) return known->second;
  }
  // The runtime can retain a primary context unseen.
  onContextCreated(context, deviceOf(context), true);
  Lock lock;
  return contexts[context];
}

void onGreenContextCreated(CUgreenCtx green, CUdevice device, unsigned flags) {
  describeDevice(device);
  Lock lock;
  Registry& registry = processState<Registry>();
  hasGreenContexts = true;
  const ContextId parent = primaryContext(device).id;
  const bool hasDefaultStream = flags & CU_GREEN_CTX_DEFAULT_STREAM;
  registry.contexts[asContext(green)] = {++registry.contextCount, device, parent, hasDefaultStream};
}

void onGreenContextConverted(CUcontext context, CUgreenCtx green) {
  ContextInfo info = contextOf(asContext(green));
  Lock lock;
  processState<Registry>().contexts[context] = info;
}

ContextInfo forgetContext(CUcontext context) {
  Lock lock;
  Registry& registry = processState<Registry>();
  auto entry = registry.contexts.extract(context);
  if (!entry) return {};
  ContextInfo info = entry.mapped();
  // A green context has two handles.
  for (auto next = registry.contexts.begin(); next != registry.contexts.end();) {
    next = next->second.id == info.id ? registry.contexts.erase(next) : std::next(next);
  }
  if (registry.primaryContexts[info.device].id == info.id) registry.primaryContexts.erase(info.device);
  return info;
}

std::vector<ContextId> liveContexts() {
  std::set<ContextId> ids;
  for (auto [handle, info] : processState<Registry>().contexts) ids.insert(info.id);
  return {ids.begin(), ids.end()};
}

}  // namespace memlane
