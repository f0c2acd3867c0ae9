// On the driver's stream-ordered pool, XLA fills that pool by taking all of it as one block and freeing that at once.
// XLA's own statistics leave that block out. Counted, it would be the peak of every run.
#pragma once

#include "core/recorder.h"
#include "frameworks/xla/libraries.h"

namespace memlane::xla {

void findPreallocation(LibraryIndex index, const Module& library);
// Whether this thread's stream-ordered allocation is that block. If so, a notice gives its size.
bool isPreallocation(uint64_t size, StreamId stream);

}  // namespace memlane::xla
