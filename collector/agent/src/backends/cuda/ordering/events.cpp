#include "backends/cuda/ordering/events.h"

#include <memory_resource>
#include <unordered_map>

#include "backends/cuda/driver.h"
#include "backends/cuda/graphs/capture.h"
#include "core/log/log.h"
#include "core/log/records.generated.h"
#include "core/log/sequence.h"
#include "core/shared_state.h"

namespace memlane {
namespace {

struct Event {
  // 0 until it is first recorded or shared.
  EventId id = 0;
  // Another process may record it too.
  bool shared = false;
};

struct Events {
  std::pmr::unsynchronized_pool_resource nodes;
  std::pmr::unordered_map<CUevent, Event> byHandle{&nodes};
};

Event lookUp(CUevent handle) {
  Lock lock;
  auto& events = processState<Events>().byHandle;
  auto known = events.find(handle);
  return known == events.end() ? Event{} : known->second;
}

// Within a capture only an external record or wait becomes a node; the others become edges.
bool isCaptured(const Call& call, CUstream stream, bool external) {
  Capture capture = captureOf(call, stream);
  if (Node node = external && capture.lastNode ? readEventNode(capture.lastNode) : nullptr) {
    setNode(capture.lastNode, node);
  }
  return capture.active;
}

void record(CUevent handle, Scope scope) { writeEventRecord(eventIdOf(handle), scope, currentStack()); }

void wait(CUevent handle, Scope scope) {
  if (EventId event = lookUp(handle).id) writeEventWait(event, scope, currentStack());
}

}  // namespace

EventId eventIdOf(CUevent handle) {
  Lock lock;
  EventId& id = processState<Events>().byHandle[handle].id;
  if (!id) id = newEventId();
  return id;
}

Scope scopeOf(CUevent handle) { return {Scope::Event, lookUp(handle).id}; }

Node readEventNode(CUgraphNode handle) {
  const CUgraphNodeType type = typeOf(handle);
  CUevent event;
  if (type == CU_GRAPH_NODE_TYPE_EVENT_RECORD && driver().cuGraphEventRecordNodeGetEvent(handle, &event)) {
    return eventNode(EventAction::Record, eventIdOf(event));
  }
  if (type == CU_GRAPH_NODE_TYPE_WAIT_EVENT && driver().cuGraphEventWaitNodeGetEvent(handle, &event)) {
    return eventNode(EventAction::Wait, eventIdOf(event));
  }
  return nullptr;
}

void onEventRecord(const Call& call, CUevent handle, CUstream stream, bool external) {
  if (!isCaptured(call, stream, external) && isRecording()) record(handle, scopeOf(streamOf(call, stream)));
}

void onEventWait(const Call& call, CUevent handle, CUstream stream, bool external) {
  if (!isCaptured(call, stream, external) && isRecording()) wait(handle, scopeOf(streamOf(call, stream)));
}

void onContextRecord(CUcontext context, CUevent handle) {
  if (isRecording()) record(handle, scopeOf(contextOf(context)));
}

void onContextWait(CUcontext context, CUevent handle) {
  if (isRecording()) wait(handle, scopeOf(contextOf(context)));
}

void onEventQuery(const Call& call, CUevent handle) {
  Event event = lookUp(handle);
  if (!event.shared) return onCompletionSeen(call, {Scope::Event, event.id});
  // Another process may have recorded it again, so a repeated query can tell something new.
  if (!isRecording()) return;
  StackId stack = currentStack();
  Lock lock;
  writeHostSync({Scope::Event, event.id}, call.name, stack);
}

// Written during a pause too, since later waits depend on it.
void onEventShared(ShareDirection direction, CUevent handle, uint64_t key) {
  EventId event = eventIdOf(handle);
  Lock lock;
  processState<Events>().byHandle[handle].shared = true;
  // This may be the process's first call, and has to draw a sequence number.
  markGpuUsed();
  sharesWithOtherProcess = true;
  records::shareEvent(direction, event, key);
}

void onEventDestroyed(CUevent handle) {
  Lock lock;
  auto event = processState<Events>().byHandle.extract(handle);
  if (event && event.mapped().id) writeEventDestroy(event.mapped().id);
}

}  // namespace memlane
