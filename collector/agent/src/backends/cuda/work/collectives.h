// What the backend asks of a library of collectives, whose kernels hide their buffers. frameworks/ defines these.
#pragma once

#include "backends/cuda/subscriber/call.h"

namespace memlane::frameworks {

// Whether this thread is in a call of that library.
bool isInsideCollective();
// Records the call's collectives in place of the work that it has launched.
void replaceWithCollectives(const Call& call, CUstream stream, WorkKind kind);

bool isCollectiveKernel(std::string_view name);
// At the launch of such a kernel. Not under the Lock.
void noteIfCollectiveIsUnseen();

}  // namespace memlane::frameworks
