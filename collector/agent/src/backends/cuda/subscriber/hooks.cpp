#include "backends/cuda/subscriber/hooks.h"

#include <algorithm>

#include "backends/cuda/graphs/capture.h"
#include "backends/cuda/graphs/graph_execs.h"
#include "backends/cuda/memory/allocations.h"
#include "backends/cuda/memory/arrays.h"
#include "backends/cuda/memory/sharing.h"
#include "backends/cuda/ordering/events.h"
#include "backends/cuda/ordering/stream_values.h"
#include "backends/cuda/subscriber/parameters.h"
#include "backends/cuda/work/collectives.h"
#include "backends/cuda/work/copies.h"
#include "backends/cuda/work/kernel_table.h"
#include "backends/cuda/work/kernels.h"
#include "backends/cuda/work/tensor_maps.h"
#include "core/stacks/modules.h"

namespace memlane {
namespace {

using R = Registration;
using M = ReleaseMethod;
using S = ShareDirection;

// An output argument means something, and may be read, only after success.
Address output(const Call& call, const CUdeviceptr* address) { return call.succeeded() ? *address : 0; }
Address output(const Call& call, void* const* address) { return call.succeeded() ? addressOf(*address) : 0; }

void onNewStream(const Call& call, CUstream stream, unsigned flags) {
  onStreamCreated(call.context, stream, flags);
  frameworks::wrapCollectives();
}

// It changes no data, but on the legacy stream it still orders the blocking streams.
void migrate(const Call& call, CUstream stream) { submitWork(call, stream, WorkDraft(WorkKind::Copy, call.name)); }

void reportUnread(const Call& call, const void*) { noteUnread(call.name); }

struct Entry {
  std::string_view symbol;
  Hook::When when;
  Hook::Handler handle;
};

constexpr Entry kEntries[] = {
#define MEMLANE_HOOK(symbol, function, when, ...) {symbol, Hook::when, __VA_ARGS__}
#include "backends/cuda/subscriber/hook_list.h"
};

constexpr std::string_view kIrrelevant[] = {
#include "backends/cuda/subscriber/irrelevant_calls.h"
};

// A symbol is NAME[_vN][_ptsz|_ptds].
std::string_view nameOf(std::string_view symbol) { return symbol.substr(0, symbol.find('_')); }

}  // namespace

Hook hookFor(std::string_view symbol) {
  const std::string_view name = nameOf(symbol);
  const bool perThread = contains(symbol, "_pt");
  for (const Entry& entry : kEntries) {
    if (entry.symbol != symbol) continue;
    return {entry.handle, nameOf(entry.symbol), entry.when, perThread, contains(name, "cuLaunchKernel")};
  }
  if (std::find(std::begin(kIrrelevant), std::end(kIrrelevant), name) != std::end(kIrrelevant)) return {};
  // The hook outlives the caller's text.
  return {reportUnread, *new std::string(name), Hook::OnSuccess, perThread};
}

}  // namespace memlane
