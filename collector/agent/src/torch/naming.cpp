#include "torch/naming.h"

#include <algorithm>
#include <unordered_map>

#include "python/code.h"
#include "python/stack.h"
#include "shared_state.h"
#include "torch/attention.h"
#include "torch/autograd.h"
#include "torch/operators.h"
#include "torch/record_function.h"

namespace memlane::torch {
namespace {

constexpr size_t kMaxSites = 1 << 16;

struct Naming {
  StringId name;
  bool builtIn;
  // Different operators have launched from this site.
  bool ambiguous;
};

struct Sites : std::unordered_map<uint64_t, Naming> {
  // The call in whose middle the observer came back. Its outer operators were missed, so it teaches nothing.
  uint64_t resumedIn = 0;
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

void learn(Sites& sites, uint64_t key, const Naming& seen) {
  Naming& known = sites.try_emplace(key, seen).first->second;
  known.ambiguous |= known.name != seen.name;
  known.builtIn &= seen.builtIn;
}

const Naming* recall(const Sites& sites, uint64_t key) {
  const auto known = sites.find(key);
  return known == sites.end() || known->second.ambiguous ? nullptr : &known->second;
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
  const Naming* known = recall(sites, withKernel);
  if (!known && !isObserving()) {
    renewAttention();
    sites.resumedIn = caller;
  }
  if (caller != sites.resumedIn) sites.resumedIn = 0;
  if (!isObserving() || sites.resumedIn) {
    if (!known) known = recall(sites, site);
    const Naming naming = known ? *known : observedNaming(calls);
    work.operatorName = naming.name;
    return naming.builtIn;
  }

  const Naming seen = observedNaming(calls);
  if (sites.size() >= kMaxSites) sites.clear();
  learn(sites, site, seen);
  learn(sites, withKernel, seen);
  if (!known) renewAttention();
  work.operatorName = seen.name;
  return seen.builtIn;
}

}  // namespace memlane::torch
