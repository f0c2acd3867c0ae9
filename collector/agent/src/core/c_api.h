// The recorder for ctypes. Arguments mean what they do in recorder.h; stacks are taken by the call.
#pragma once

#include <cstdint>

#include "core/recorder.h"

extern "C" {
MEMLANE_EXPORT int memlane_is_attached();
MEMLANE_EXPORT int memlane_is_recording();
// Both also work before the driver is first used, and then decide how the log begins.
MEMLANE_EXPORT void memlane_start();
MEMLANE_EXPORT void memlane_stop();
// Ends the log as an exit would, for a program that goes on to complete or remove it.
MEMLANE_EXPORT void memlane_end();
// See restartLog in session.h.
MEMLANE_EXPORT void memlane_restart_log(const char* keepIn);
MEMLANE_EXPORT void memlane_push_range(const char* name);
MEMLANE_EXPORT void memlane_pop_range();
MEMLANE_EXPORT void memlane_note(int kind, const char* text);

MEMLANE_EXPORT uint32_t memlane_stream_id(void* handle, int device);
MEMLANE_EXPORT uint32_t memlane_declare_pool(int allocator, const char* name);
MEMLANE_EXPORT void memlane_add_segment(uint64_t address, uint64_t size, int device, uint32_t pool, uint32_t stream);
MEMLANE_EXPORT void memlane_claim_driver_memory(uint64_t address, uint64_t size, uint32_t pool, uint32_t stream);
MEMLANE_EXPORT void memlane_remove_segment(uint64_t address, uint64_t size, int device);
MEMLANE_EXPORT void memlane_alloc_block(uint64_t address, uint64_t requestedSize, uint64_t size, int device,
                                        uint32_t pool, uint32_t stream);
MEMLANE_EXPORT void memlane_free_block(uint64_t address, int device);
MEMLANE_EXPORT void memlane_out_of_memory(int device, uint64_t size, uint32_t pool, uint32_t stream);
}
