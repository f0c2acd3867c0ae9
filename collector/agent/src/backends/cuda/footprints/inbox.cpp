#include "backends/cuda/footprints/inbox.h"

#include <cxxabi.h>
#include <signal.h>

#include <algorithm>
#include <thread>

#include "core/log/records.generated.h"
#include "core/recorder.h"

namespace memlane::footprints {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostRunsOfKernel = 1024;
// Keeps a large graph's record well within the log's limit.
constexpr size_t kMostRunsOfLaunch = 1 << 18;
constexpr auto kPollInterval = 500us;
// At exit, for kernels that the program did not wait for. One that crashed never reports.
constexpr auto kLastWait = 2s;

}  // namespace

Inbox& Inbox::open() {
  auto* inbox = new Inbox();
  // The program's signals are not for this thread.
  sigset_t all, own;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &own);
  std::thread(&Inbox::follow, inbox).detach();
  pthread_sigmask(SIG_SETMASK, &own, nullptr);
  abi::__cxa_atexit([](void* opened) { static_cast<Inbox*>(opened)->awaitLast(); }, inbox, nullptr);
  return *inbox;
}

uint32_t Inbox::reserve(uint32_t count) {
  std::lock_guard guard(mutex_);
  const uint32_t first = nextTag_ + count <= kTags ? nextTag_ : 1;
  if (first + count > kTags) return 0;
  const auto after = byFirstTag_.lower_bound(first + count);
  if (after != byFirstTag_.begin() && std::prev(after)->first + std::prev(after)->second.kernels.size() > first)
    return 0;
  byFirstTag_[first].kernels.resize(count);
  nextTag_ = first + count;
  return first;
}

void Inbox::release(uint32_t firstTag) {
  std::lock_guard guard(mutex_);
  byFirstTag_.erase(firstTag);
}

void Inbox::expect(uint32_t firstTag, uint64_t launch, const std::vector<uint32_t>& steps) {
  std::lock_guard guard(mutex_);
  Batch& batch = byFirstTag_[firstTag];
  batch.launch = launch;
  for (size_t i = 0; i < batch.kernels.size(); i++) batch.kernels[i].step = steps[i];
}

void Inbox::abandon() {
  drain();
  std::lock_guard guard(mutex_);
  byFirstTag_.clear();
  isAbandoned_ = true;
}

void Inbox::follow() {
  for (;;) {
    if (!drain()) std::this_thread::sleep_for(isAbandoned_ ? std::chrono::microseconds(1h) : kPollInterval);
  }
}

bool Inbox::drain() {
  std::lock_guard guard(mutex_);
  Word taken = ring_.runsTaken;
  for (Word facts; (facts = __atomic_load_n(&ring_.runs[taken % kRingRuns].facts, __ATOMIC_ACQUIRE)); taken++) {
    Run& run = ring_.runs[taken % kRingRuns];
    take(run.address, facts);
    run.facts = 0;
  }
  return __atomic_exchange_n(&ring_.runsTaken, taken, __ATOMIC_RELEASE) != taken;
}

void Inbox::take(Address address, Word facts) {
  const uint32_t tag = (facts >> kRunTagShift) % kTags, mark = facts % kSparse;
  auto found = byFirstTag_.upper_bound(tag);
  if (found == byFirstTag_.begin()) return;
  auto& [launch, kernels] = (--found)->second;
  if (tag - found->first >= kernels.size()) return;
  KernelFootprint& kernel = kernels[tag - found->first];
  if (mark == kLost) {
    kernel.complete = false;
  } else if (mark != kHarvested) {
    const RunMode mode = mark == kRead ? RunMode::Read : mark == kWrite ? RunMode::Write : RunMode::Atomic;
    kernel.runs.push_back({address, facts >> kRunSizeShift, mode, (facts & kSparse) != 0});
  } else {
    const size_t most = std::clamp<size_t>(kMostRunsOfLaunch / kernels.size(), 8, kMostRunsOfKernel);
    kernels.erase(std::remove_if(kernels.begin(), kernels.end(), [](auto& each) { return each.step == kUnwatched; }),
                  kernels.end());
    for (KernelFootprint& each : kernels) condense(each.runs, most);
    if (launch && isAttached()) records::footprint(launch, kernels);
    byFirstTag_.erase(found);
  }
}

void Inbox::awaitLast() {
  // A forked child is not attached, and may have been given a locked mutex.
  for (const auto deadline = std::chrono::steady_clock::now() + kLastWait;
       isAttached() && std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(kPollInterval)) {
    if (std::lock_guard guard(mutex_); byFirstTag_.empty()) return;
  }
}

}  // namespace memlane::footprints
