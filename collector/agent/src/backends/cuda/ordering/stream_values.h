// Order through values in memory and through external semaphores. A wait may be queued before its signal, or after.
#pragma once

#include "backends/cuda/subscriber/call.h"

namespace memlane {

void onValueWrite(const Call& call, CUstream stream, Address address, uint64_t value);
void onValueWait(const Call& call, CUstream stream, Address address, uint64_t value, unsigned flags, bool wide);
void onValueBatch(const Call& call, CUstream stream, const CUstreamBatchMemOpParams* operations, unsigned count);
// The bytes are overwritten or released, so what was written there satisfies no further wait.
void forgetValues(Address address, uint64_t size);

void onSemaphoreImported(CUexternalSemaphore semaphore, CUexternalSemaphoreHandleType type);
void onSemaphoreDestroyed(CUexternalSemaphore semaphore);
void onSemaphoreSignals(const Call& call, CUstream stream, const CUexternalSemaphore* semaphores,
                        const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS* parameters, unsigned count);
void onSemaphoreWaits(const Call& call, CUstream stream, const CUexternalSemaphore* semaphores,
                      const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS* parameters, unsigned count);

}  // namespace memlane
