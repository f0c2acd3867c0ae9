#include "torch/naming.h"

#include <algorithm>
#include <vector>

#include "python/code.h"
#include "python/stack.h"
#include "shared_state.h"
#include "torch/attention.h"
#include "torch/autograd.h"
#include "torch/operators.h"
#include "torch/record_function.h"

namespace memlane::torch {
namespace {

struct Naming {
  StringId name;
  bool builtIn;
  // Different operators have launched from this site.
  bool ambiguous;
};

// Open addressing, so that a lookup reads one cache line. At its largest size, it starts afresh when full.
class Sites {
 public:
  const Naming* recall(uint64_t key) {
    const Entry& entry = entryFor(key);
    return entry.key == key && !entry.naming.ambiguous ? &entry.naming : nullptr;
  }

  void learn(uint64_t key, const Naming& seen) {
    if (count_ == entries_.size() / 2) grow();
    Entry& entry = entryFor(key);
    if (entry.key != key) {
      entry = {key, seen};
      ++count_;
    }
    entry.naming.ambiguous |= entry.naming.name != seen.name;
    entry.naming.builtIn &= seen.builtIn;
  }

  // The call in whose middle the observer came back. Its outer operators were missed, so it teaches nothing.
  uint64_t resumedIn = 0;

 private:
  static constexpr size_t kMaxEntries = 1 << 17;

  struct Entry {
    uint64_t key;
    Naming naming;
  };

  Entry& entryFor(uint64_t key) {
    for (size_t at = key;; ++at) {
      Entry& entry = entries_[at & (entries_.size() - 1)];
      if (entry.key == key || entry.key == 0) return entry;
    }
  }

  void grow() {
    const std::vector<Entry> old = std::move(entries_);
    entries_.assign(std::min(2 * old.size(), kMaxEntries), {});
    if (old.size() == kMaxEntries) {
      count_ = 0;
      return;
    }
    for (const Entry& entry : old) {
      if (entry.key) entryFor(entry.key) = entry;
    }
  }

  std::vector<Entry> entries_ = std::vector<Entry>(256);
  size_t count_ = 0;
};

// The operator that the user called, which may have called others; else the innermost named scope.
Naming observedNaming(const Calls& calls) {
  const auto& running = calls.running;
  if (running.empty()) return {};
  const auto node = std::find_if(running.rbegin(), running.rend(), [](const Call& call) { return call.isNode; });
  const auto outermost = std::find_if(node.base(), running.end(), [](const Call& call) { return call.op; });
  const Call& innermost = running.back();
  return {outermost != running.end() ? outermost->op->nameId : internString(nameOf(innermost.record)),
          innermost.op && innermost.op->builtIn, false};
}

}  // namespace

bool nameWork(Work& work, Calls& calls) {
  // A site is one Python instruction under one stack, or the n-th launch of one autograd node.
  const uint64_t instruction = python::innermostInstruction();
  Node* node = currentNode(calls, instruction != 0);
  if (node) work.forwardStack = node->forwardStack;
  const uint64_t caller = python::mix(python::mix(instruction + 1, work.stack), node ? node->stack : kNoStack);
  const uint64_t site = python::mix(caller, node && !instruction ? ++node->launches : 0);
  const uint64_t withKernel = python::mix(site, reinterpret_cast<uintptr_t>(work.kernel) + 1);

  Sites& sites = threadState<Sites>();
  const Naming* known = sites.recall(withKernel);
  if (!isObserving() && (!known || observesAlways())) {
    renewAttention();
    sites.resumedIn = caller;
  }
  if (caller != sites.resumedIn) sites.resumedIn = 0;
  if (!isObserving() || sites.resumedIn) {
    if (!known) known = sites.recall(site);
    const Naming naming = known ? *known : observedNaming(calls);
    work.operatorName = naming.name;
    return naming.builtIn;
  }

  const Naming seen = observedNaming(calls);
  sites.learn(site, seen);
  sites.learn(withKernel, seen);
  if (!known) renewAttention();
  work.operatorName = seen.name;
  return seen.builtIn;
}

}  // namespace memlane::torch
