#include "frameworks/torch/labels/naming.h"

#include <algorithm>

#include "core/flat_map.h"
#include "core/shared_state.h"
#include "frameworks/torch/kernels/attention.h"
#include "frameworks/torch/operators/nodes.h"
#include "frameworks/torch/operators/record_function.h"

namespace memlane::torch {
namespace {

struct Naming {
  StringId name;
  bool builtIn;
  // Different operators have launched from this site.
  bool ambiguous = false;
  // It was reached only while operators were not observed.
  bool guessed = false;
};

class Sites {
 public:
  const Naming* recall(uint64_t key) {
    const Naming* naming = namings_.find(key);
    return naming && !naming->ambiguous ? naming : nullptr;
  }

  void learn(uint64_t key, const Naming& seen) {
    Naming* found = namings_.find(key);
    Naming& naming = found && !found->guessed ? *found : namings_.put(key, seen);
    naming.ambiguous |= naming.name != seen.name;
    naming.builtIn &= seen.builtIn;
  }

  // A site that comes round only after observation has ended is never observed. Were it left unknown, it would bring
  // the observer back each time. So it takes the operator that has launched its kernel elsewhere.
  Naming guess(uint64_t key, uint64_t site, uint64_t kernel, const Naming& partlySeen) {
    const Naming* sameSite = recall(site);
    const Naming* sameKernel = namings_.find(kernel);
    Naming naming = sameSite ? *sameSite : partlySeen;
    naming.builtIn |= !sameSite && sameKernel && sameKernel->builtIn;
    naming.guessed = true;
    const Naming* old = namings_.find(key);
    return old && !old->guessed ? naming : namings_.put(key, naming);
  }

  // The call in whose middle the observer came back. Its outer operators were missed, so it teaches nothing.
  uint64_t resumedIn = 0;

 private:
  Cache<Naming> namings_;
};

// The operator that the user or an autograd node called, which may have called others; else the innermost named
// scope; else the node.
[[gnu::noinline]] Naming observedNaming(const Calls& calls) {
  const auto& running = calls.running;
  if (running.empty()) return {runningNodeName(), false};
  const auto outermost = std::find_if(running.begin(), running.end(), [](const Call& call) { return call.op; });
  const Call& innermost = running.back();
  if (outermost != running.end()) return {outermost->op->nameId, innermost.op && innermost.op->builtIn};
  return {internString(nameOf(innermost.record)), false};
}

}  // namespace

[[gnu::hot]] bool nameWork(Work& work, uint64_t instruction, Calls& calls) {
  // A site is one Python instruction under one stack, or the n-th launch of one autograd node.
  Node* node = currentNode(instruction != 0);
  if (node) work.forwardStack = node->forwardStack;
  const uint64_t caller = mix(mix(instruction + 1, work.stack), node ? node->stack : kNoStack);
  const uint64_t site = mix(caller, node && !instruction ? ++node->launches : 0);
  const uint64_t kernel = reinterpret_cast<uintptr_t>(work.kernel) + 1, withKernel = mix(site, kernel);

  Sites& sites = threadState<Sites>();
  const Naming* known = sites.recall(withKernel);
  if (!isLearningNames() && (!known || (observesAlways() && !isObserving()))) {
    renewAttention();
    sites.resumedIn = caller;
  }
  if (caller != sites.resumedIn) sites.resumedIn = 0;
  if (!isLearningNames() || sites.resumedIn) {
    const bool settled = known && !(known->guessed && isLearningNames());
    const Naming naming = settled ? *known : sites.guess(withKernel, site, kernel, observedNaming(calls));
    work.operatorName = naming.name;
    return naming.builtIn;
  }

  const Naming seen = observedNaming(calls);
  for (const uint64_t key : {site, kernel, withKernel}) sites.learn(key, seen);
  if (!known) renewAttention();
  work.operatorName = seen.name;
  return seen.builtIn;
}

}  // namespace memlane::torch
