#include "backends/cuda/ordering/streams.h"

#include <atomic>
#include <map>
#include <unordered_map>

#include "backends/cuda/driver.h"
#include "core/log/log.h"
#include "core/log/records.generated.h"
#include "core/stacks/native_stack.h"

namespace memlane {
namespace {

struct Stream : StreamInfo {
  Flavor flavor;
  StackId creation = kNoStack;
};

struct Registry {
  std::map<ContextId, StreamId> legacyStreams;
  std::unordered_map<CUstream, Stream> streams;
  StreamId streamCount = 0;
};

struct ThreadStreams {
  std::map<ContextId, StreamId> byContext;
  ~ThreadStreams() {
    if (!isAttached()) return;
    for (auto [context, stream] : byContext) records::destroy(Destroyed::Stream, stream);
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

// A stream enters the log when first used: PyTorch makes over a hundred that most programs never use.
StreamInfo declared(StreamId& id, ContextInfo context, Flavor flavor, CUstream handle, StackId creation = kNoStack) {
  if (id) return {id, context};
  id = ++processState<Registry>().streamCount;
  const uint32_t thread = flavor == Flavor::PerThread ? threadId() : 0;
  records::stream(id, context.device, context.id, flavor, addressOf(handle), thread, creation, context.parent);
  return {id, context};
}

[[gnu::noinline]] StreamInfo defaultStream(ContextInfo context, CUstream handle) {
  if (!context.id) return {};
  if (!context.hasDefaultStream) context = {context.parent, context.device};
  Lock lock;
  return handle == CU_STREAM_PER_THREAD
             ? declared(threadState<ThreadStreams>().byContext[context.id], context, Flavor::PerThread, handle)
             : declared(processState<Registry>().legacyStreams[context.id], context, Flavor::Legacy, nullptr);
}

// Whatever its flags, a green context's stream waits for no default stream.
Flavor flavorOf(unsigned flags, const ContextInfo& context) {
  return flags & CU_STREAM_NON_BLOCKING || context.parent ? Flavor::NonBlocking : Flavor::Blocking;
}

[[gnu::noinline]] StreamInfo createdStream(CUstream handle) {
  auto& streams = processState<Registry>().streams;
  auto use = [&](Stream& stream) {
    return declared(stream.id, stream.context, stream.flavor, handle, stream.creation);
  };
  {
    Lock lock;
    if (auto known = streams.find(handle); known != streams.end()) return use(known->second);
  }
  // Libraries can make streams through the driver's private interface.
  CUcontext owner = nullptr;
  unsigned flags = 0;
  if (!driver().cuStreamGetCtx(handle, &owner)) return {};
  const ContextInfo context = contextOf(owner);
  Stream found{{kNoStream, context},
               driver().cuStreamGetFlags(handle, &flags) ? flavorOf(flags, context) : Flavor::Unknown};
  Lock lock;
  return use(streams.try_emplace(handle, found).first->second);
}

bool isDefault(CUstream handle) { return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD; }

}  // namespace

void forgetStreamsOf(ContextId context) {
  Lock lock;
  Registry& registry = processState<Registry>();
  generation++;
  registry.legacyStreams.erase(context);
  for (auto next = registry.streams.begin(); next != registry.streams.end();) {
    next = next->second.context.id == context ? registry.streams.erase(next) : std::next(next);
  }
}

[[gnu::hot]] StreamInfo streamOf(const Call& call, CUstream handle) {
  handle = call.explicitStream(handle);
  uint64_t now = generation;
  LastStream& last = lastStream;
  if (MEMLANE_RARELY(last.handle != handle || last.context != call.context || last.generation != now ||
                     !last.info.id)) {
    last = {call.context, handle, now,
            isDefault(handle) ? defaultStream(contextOf(call.context), handle) : createdStream(handle)};
  }
  return last.info;
}

[[gnu::hot]] StreamId streamId(void* handle, int device) {
  if (!isAttached()) return kNoStream;
  auto stream = static_cast<CUstream>(handle);
  const LastStream& last = lastStream;
  bool isLast = last.handle == (stream ? stream : CU_STREAM_LEGACY) && last.info.context.device == device;
  if (MEMLANE_LIKELY(isLast && last.info.id && last.generation == generation)) return last.info.id;
  if (!isDefault(stream)) return createdStream(stream).id;
  if (device == kHost) return kNoStream;
  Lock lock;
  return defaultStream(primaryContext(device), stream).id;
}

void onStreamCreated(CUcontext context, CUstream handle, unsigned flags) {
  ContextInfo owner = contextOf(context);
  StackId creation = callerStack();
  frameworks::onStreamCreated();
  Lock lock;
  generation++;
  processState<Registry>().streams[handle] = {{kNoStream, owner}, flavorOf(flags, owner), creation};
}

void onStreamDestroyed(CUstream handle) {
  Lock lock;
  generation++;
  auto stream = processState<Registry>().streams.extract(handle);
  if (stream && stream.mapped().id) records::destroy(Destroyed::Stream, stream.mapped().id);
}

}  // namespace memlane
