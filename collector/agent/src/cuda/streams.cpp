#include "cuda/streams.h"

#include <atomic>
#include <map>
#include <set>
#include <unordered_map>

#include "cuda/driver.h"
#include "log/log.h"
#include "log/record.h"

namespace memlane {
namespace {

enum class Flavor : uint8_t { Legacy, PerThread, Blocking, NonBlocking, Unknown };

struct Stream : StreamInfo {
  Flavor flavor;
};

struct Registry {
  std::map<CUcontext, ContextInfo> contexts;
  std::set<CUcontext> greenContexts;
  std::map<int, ContextInfo> primaryContexts;
  std::map<ContextId, StreamId> legacyStreams;
  std::unordered_map<CUstream, Stream> streams;
  std::set<int> describedDevices;
  ContextId contextCount = 0;
  StreamId streamCount = 0;
};

struct ThreadStreams {
  std::map<ContextId, StreamId> byContext;
  ~ThreadStreams() {
    if (!isAttached()) return;
    for (auto [context, stream] : byContext) writeDestroy(Destroyed::Stream, stream);
  }
};

// Nearly every call is for the same stream as the thread's last. A handle that comes or goes starts a new generation.
struct LastStream {
  CUcontext context;
  CUstream handle;
  uint64_t generation;
  StreamInfo info;
};

thread_local LastStream lastStream{};
std::atomic<uint64_t> generation{1};

// A stream enters the log when first used: PyTorch makes over a hundred that most programs never touch.
StreamInfo declared(StreamId& id, ContextInfo context, Flavor flavor, CUstream handle) {
  if (id) return {id, context};
  id = ++processState<Registry>().streamCount;
  Record record(Tag::Stream);
  record.device(context.device).number(context.id).number(flavor).address(addressOf(handle));
  record.number(flavor == Flavor::PerThread ? threadId() : 0).write();
  return {id, context};
}

StreamInfo defaultStream(ContextInfo context, CUstream handle) {
  if (!context.id) return {};
  Lock lock;
  return handle == CU_STREAM_PER_THREAD
             ? declared(threadState<ThreadStreams>().byContext[context.id], context, Flavor::PerThread, handle)
             : declared(processState<Registry>().legacyStreams[context.id], context, Flavor::Legacy, nullptr);
}

Flavor flavorOf(unsigned flags) { return flags & CU_STREAM_NON_BLOCKING ? Flavor::NonBlocking : Flavor::Blocking; }

StreamInfo createdStream(CUstream handle) {
  auto& streams = processState<Registry>().streams;
  auto use = [&](Stream& stream) { return declared(stream.id, stream.context, stream.flavor, handle); };
  {
    Lock lock;
    if (auto known = streams.find(handle); known != streams.end()) return use(known->second);
  }
  // Libraries can make streams through the driver's private interface.
  CUcontext owner = nullptr;
  unsigned flags = 0;
  if (!driver().cuStreamGetCtx(handle, &owner)) return {};
  Stream found{{kNoStream, contextOf(owner)},
               driver().cuStreamGetFlags(handle, &flags) ? flavorOf(flags) : Flavor::Unknown};
  Lock lock;
  return use(streams.try_emplace(handle, found).first->second);
}

bool isDefault(CUstream handle) { return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD; }

void describeDevice(int device) {
  if (Lock lock; !processState<Registry>().describedDevices.insert(device).second) return;
  char name[256] = {};
  size_t totalBytes = kUnknownSize;
  driver().cuDeviceGetName(name, sizeof name - 1, device);
  driver().cuDeviceTotalMem(&totalBytes, device);
  Lock lock;
  markGpuUsed();
  Record(Tag::Device).device(device).text(name).size(totalBytes).write();
}

ContextInfo primaryContext(int device) {
  Registry& registry = processState<Registry>();
  ContextInfo& info = registry.primaryContexts[device];
  if (!info.id) info = {++registry.contextCount, device};
  return info;
}

}  // namespace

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
  CUdevice device = 0;
  driver().cuCtxGetDevice(&device);
  onContextCreated(context, device, true);
  Lock lock;
  return contexts[context];
}

void onGreenContextCreated(CUgreenCtx green, CUdevice device) {
  describeDevice(device);
  Lock lock;
  Registry& registry = processState<Registry>();
  registry.contexts[asContext(green)] = primaryContext(device);
  registry.greenContexts.insert(asContext(green));
}

void onGreenContextConverted(CUcontext context, CUgreenCtx green) {
  ContextInfo primary = contextOf(asContext(green));
  Lock lock;
  Registry& registry = processState<Registry>();
  registry.contexts[context] = primary;
  registry.greenContexts.insert(context);
}

ContextInfo forgetContext(CUcontext context) {
  Lock lock;
  Registry& registry = processState<Registry>();
  generation++;
  auto entry = registry.contexts.extract(context);
  if (registry.greenContexts.erase(context) || !entry) return {};
  ContextInfo info = entry.mapped();
  if (registry.primaryContexts[info.device].id == info.id) registry.primaryContexts.erase(info.device);
  registry.legacyStreams.erase(info.id);
  for (auto next = registry.streams.begin(); next != registry.streams.end();) {
    next = next->second.context.id == info.id ? registry.streams.erase(next) : std::next(next);
  }
  return info;
}

std::vector<ContextId> liveContexts() {
  std::set<ContextId> ids;
  for (auto [handle, info] : processState<Registry>().contexts) ids.insert(info.id);
  return {ids.begin(), ids.end()};
}

StreamInfo streamOf(const Call& call, CUstream handle) {
  handle = call.explicitStream(handle);
  uint64_t now = generation;
  LastStream& last = lastStream;
  if (last.handle != handle || last.context != call.context || last.generation != now || !last.info.id) {
    last = {call.context, handle, now,
            isDefault(handle) ? defaultStream(contextOf(call.context), handle) : createdStream(handle)};
  }
  return last.info;
}

StreamId streamId(void* handle, int device) {
  if (!isAttached()) return kNoStream;
  auto stream = static_cast<CUstream>(handle);
  const LastStream& last = lastStream;
  bool isLast = last.handle == (stream ? stream : CU_STREAM_LEGACY) && last.info.context.device == device;
  if (isLast && last.info.id && last.generation == generation) return last.info.id;
  if (!isDefault(stream)) return createdStream(stream).id;
  if (device == kHost) return kNoStream;
  Lock lock;
  return defaultStream(primaryContext(device), stream).id;
}

void onStreamCreated(CUcontext context, CUstream handle, unsigned flags) {
  ContextInfo owner = contextOf(context);
  Lock lock;
  generation++;
  processState<Registry>().streams[handle] = {{kNoStream, owner}, flavorOf(flags)};
}

void onStreamDestroyed(CUstream handle) {
  Lock lock;
  generation++;
  auto stream = processState<Registry>().streams.extract(handle);
  if (stream && stream.mapped().id) writeDestroy(Destroyed::Stream, stream.mapped().id);
}

}  // namespace memlane
