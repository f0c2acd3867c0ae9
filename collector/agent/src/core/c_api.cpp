#include "core/c_api.h"

#include "core/session.h"

using namespace memlane;

int memlane_is_attached() { return isAttached(); }
int memlane_is_recording() { return isRecording(); }
void memlane_start() { startRecording(); }
void memlane_stop() { stopRecording(); }
void memlane_end() { endSession(); }
void memlane_restart_log(const char* keepIn) { restartLog(keepIn); }
void memlane_push_range(const char* name) { pushRange(name); }
void memlane_pop_range() { popRange(); }
void memlane_note(int kind, const char* text) { note(static_cast<NoteKind>(kind), text); }

uint32_t memlane_stream_id(void* handle, int device) { return streamId(handle, device); }

uint32_t memlane_declare_pool(int allocator, const char* name) {
  return declarePool(static_cast<Allocator>(allocator), name, false);
}

void memlane_add_segment(uint64_t address, uint64_t size, int device, uint32_t pool, uint32_t stream) {
  addSegment({address, size, device, pool, stream, false, currentStack()});
}

void memlane_claim_driver_memory(uint64_t address, uint64_t size, uint32_t pool, uint32_t stream) {
  claimDriverMemory(address, size, pool, stream);
}

void memlane_remove_segment(uint64_t address, uint64_t size, int device) {
  removeSegment(address, size, device, currentStack());
}

void memlane_alloc_block(uint64_t address, uint64_t requestedSize, uint64_t size, int device, uint32_t pool,
                         uint32_t stream) {
  allocBlock({address, requestedSize, size, device, pool, stream, currentStack()});
}

void memlane_free_block(uint64_t address, int device) { freeBlock(address, device, true, currentStack()); }

void memlane_out_of_memory(int device, uint64_t size, uint32_t pool, uint32_t stream) {
  outOfMemory(device, size, kUnknownSize, pool, stream, currentStack());
}
