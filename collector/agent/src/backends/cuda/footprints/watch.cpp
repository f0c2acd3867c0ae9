#include "backends/cuda/footprints/watch.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "backends/cuda/driver.h"
#include "backends/cuda/footprints/modules.h"
#include "backends/cuda/footprints/watch_post.h"
#include "backends/cuda/work/collectives.h"
#include "core/log/record.h"

namespace memlane::footprints {
namespace {

// Leaves tags for the launches that follow it.
constexpr size_t kMostKernels = kTags / 4;

struct Plan {
  // Null between calls.
  const WatchPost* post = nullptr;
  CUcontext context = nullptr;
  uint32_t firstTag = 0;
  uint32_t tagBits = 0;
  std::vector<PlannedKernel> kernels;
  bool runInOrder = false;
  std::unordered_map<CUgraphNode, size_t> indexOfNode;
  size_t started = 0;
  // By tag, from the first.
  std::vector<uint32_t> steps;
  std::vector<bool> isTaken;
  bool isAttached = false;
  uint64_t launch = 0;
};

const PlannedKernel* recognise(Plan& plan, const StartingKernel& starting) {
  const size_t place = plan.started++;
  if (!starting.node) return place == 0 && !plan.kernels[0].node ? &plan.kernels[0] : nullptr;
  if (auto found = plan.indexOfNode.find(starting.node); found != plan.indexOfNode.end()) {
    return &plan.kernels[found->second];
  }
  plan.runInOrder = plan.runInOrder && place < plan.kernels.size() && starting.mangledName &&
                    plan.kernels[place].kernel->mangledName == starting.mangledName;
  return plan.runInOrder ? &plan.kernels[place] : nullptr;
}

}  // namespace

bool prepareKernel(CUfunction function, const Kernel& kernel) {
  CUcontext context;
  if (!canWatch() || frameworks::isCollectiveKernel(kernel.name) || frameworks::declaresAccesses(kernel)) return false;
  return driver().cuCtxGetCurrent(&context) && patch(context, moduleOf(function));
}

bool prepareNode(CUfunction function, const Kernel& kernel) {
  if (prepareKernel(function, kernel)) return true;
  if (canWatch()) keepAsItIs(moduleOf(function));
  return false;
}

void planWatch(CUcontext context, std::vector<PlannedKernel> kernels, bool runInOrder) {
  const bool isWanted = std::any_of(kernels.begin(), kernels.end(), [](auto& each) { return each.isWatched; });
  Plan plan;
  plan.post = isWanted && kernels.size() <= kMostKernels ? watchPostOf(context) : nullptr;
  if (!plan.post) return;
  while (size_t{1} << plan.tagBits < kernels.size()) plan.tagBits++;
  plan.firstTag = plan.post->inbox->reserve(1u << plan.tagBits);
  if (!plan.firstTag) return;
  plan.context = context;
  plan.runInOrder = runInOrder;
  plan.steps.assign(1u << plan.tagBits, Inbox::kUnwatched);
  plan.isTaken.resize(plan.steps.size());
  for (size_t i = 0; i < kernels.size(); i++) plan.indexOfNode[kernels[i].node] = i;
  plan.kernels = std::move(kernels);
  threadState<Plan>() = std::move(plan);
}

const void* dataFor(const StartingKernel& kernel) {
  const Plan& plan = threadState<Plan>();
  if (!plan.post || kernel.context != plan.context) return nullptr;
  return reinterpret_cast<const void*>(plan.post->table + plan.tagBits * kTags + plan.firstTag);
}

void noteStarting(const StartingKernel& kernel, bool hasData) {
  Plan& plan = threadState<Plan>();
  if (!plan.post) return;
  const PlannedKernel* planned = recognise(plan, kernel);
  if (!hasData) return;
  // Two kernels under one tag cannot be told apart.
  const size_t tag = kernel.grid % plan.steps.size();
  plan.steps[tag] = planned && planned->isWatched && !plan.isTaken[tag] ? planned->step : Inbox::kUnwatched;
  plan.isTaken[tag] = plan.isAttached = true;
}

bool isWatching() { return canWatch() && threadState<Plan>().post && threadState<Plan>().isAttached; }

void noteLogged() { threadState<Plan>().launch = Record::lastLaunch(); }

void finishWatch(const Call& call, CUstream stream) {
  if (!canWatch()) return;
  Plan& plan = threadState<Plan>();
  const WatchPost* post = std::exchange(plan.post, nullptr);
  if (!post) return;
  if (!plan.isAttached || !call.succeeded()) return post->inbox->release(plan.firstTag);
  post->inbox->expect(plan.firstTag, plan.launch, plan.steps);
  // If this fails its tags stay reserved, since their marks stay in the table.
  post->harvest(call.explicitStream(stream), plan.firstTag, static_cast<uint32_t>(plan.steps.size()));
}

}  // namespace memlane::footprints
