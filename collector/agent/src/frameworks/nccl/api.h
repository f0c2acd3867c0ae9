// What each of NCCL's functions means, by its name, so that building needs no nccl.h.
#pragma once

#include "frameworks/nccl/collectives.h"

namespace memlane::nccl {

// Tells `call` what its arguments mean. Each is one word.
using Describer = void (*)(NcclCall& call, const uint64_t* arguments);

// Null for a function that is known to be irrelevant. One that is unknown is reported as unread.
Describer describerFor(std::string_view name);

}  // namespace memlane::nccl
