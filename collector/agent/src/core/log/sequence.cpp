#include "core/log/sequence.h"

#include "core/log/mapped_file.h"
#include "core/log/process_identity.h"

namespace memlane {
namespace {

uint64_t* counter = nullptr;

}  // namespace

// Machines do not share a mapping, even of one file. The name is hidden, so it is not taken for a trace.
void joinSequence(const std::string& folder) {
  counter = static_cast<uint64_t*>(mapSharedFile(folder + "/.sequence-" + machineId(), sizeof *counter));
}

uint64_t nextSequence() { return counter ? __atomic_add_fetch(counter, 1, __ATOMIC_SEQ_CST) : 0; }

}  // namespace memlane
