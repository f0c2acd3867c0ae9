// What the backend asks of a library of collectives, whose kernels hide their buffers. frameworks/ defines these.
#pragma once

#include "backends/cuda/subscriber/call.h"

namespace memlane::frameworks {

// Wraps the functions of any copy of it that has been loaded since the last time. The library makes a stream before it
// can take a collective. Not under the Lock.
void wrapCollectives();

// Whether this thread is in a call of that library, or is one of the library's own. Not under the Lock.
bool isInsideCollective();
// Records the call's collectives in place of the work that it has launched.
void replaceWithCollectives(const Call& call, CUstream stream, WorkKind kind);

bool isCollectiveKernel(std::string_view name);
// At the launch of such a kernel. Not under the Lock.
void noteIfCollectiveIsUnseen();

}  // namespace memlane::frameworks
