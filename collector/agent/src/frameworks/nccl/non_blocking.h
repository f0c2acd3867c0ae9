// A non-blocking communicator launches from a thread of NCCL's own, after the call that was recorded.
#pragma once

namespace memlane {

// `function` is the one of NCCL's that said its work was still in progress.
void onCallDeferred(const void* function);
// Whether this thread was started by a copy of NCCL that has deferred a call. Not under the Lock.
bool launchesDeferredCalls();

}  // namespace memlane
