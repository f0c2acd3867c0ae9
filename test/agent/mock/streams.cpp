// The part of the mock driver that runs work: a thread for each stream, and the agent's kernels that delay one.
#include <atomic>
#include <chrono>
#include <future>
#include <map>
#include <string_view>
#include <thread>

#include "../../../collector/agent/src/backends/cuda/confirm/mailbox.h"
#include "mock.h"

using namespace memlane::confirm;

namespace {

using Done = std::shared_future<void>;

std::map<CUstream, Done> lastWork;

uint64_t digest(const volatile Mailbox& mailbox) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(mailbox.address), mailbox.size});
}

void reach(volatile Mailbox& mailbox, Stage stage) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  mailbox.stage = stage;
}

void hold(volatile Mailbox& mailbox, std::chrono::nanoseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  auto outlasts = [&](Request request) {
    while (mailbox.request == request && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    return mailbox.request == request;
  };
  reach(mailbox, Stage::Holding);
  mailbox.timedOut = outlasts(Request::Hold);
  if (!mailbox.timedOut && mailbox.request == Request::Measure) {
    mailbox.beforeBoth = digest(mailbox);
    mailbox.wasMeasured = true;
    reach(mailbox, Stage::Measured);
    mailbox.timedOut = outlasts(Request::Measure);
    mailbox.afterLater = digest(mailbox);
  }
  reach(mailbox, Stage::Released);
}

}  // namespace

void mock::enqueue(CUstream stream, std::function<void()> work) {
  lastWork[stream] = std::async(std::launch::async, [before = lastWork[stream], work] {
    if (before.valid()) before.wait();
    work();
  });
}

void mock::waitForStream(CUstream waiter, CUstream other) {
  enqueue(waiter, [done = lastWork.at(other)] { done.wait(); });
}

void mock::finishStreams() {
  for (auto& [stream, done] : lastWork) done.wait();
}

bool mock::launchDelayKernel(std::string_view name, CUstream stream, void** arguments) {
  if (name != "memlane_hold" && name != "memlane_measure") return false;
  volatile Mailbox* mailbox = *static_cast<Mailbox**>(arguments[0]);
  if (name == "memlane_hold") {
    const std::chrono::nanoseconds limit(*static_cast<uint64_t*>(arguments[1]));
    enqueue(stream, [=] { hold(*mailbox, limit); });
    return true;
  }
  enqueue(stream, [=] {
    if (mailbox->wasMeasured) mailbox->afterBoth = digest(*mailbox);
    reach(*mailbox, Stage::Done);
  });
  return true;
}

// clang-format off
CUresult cuEventCreate(CUevent* event, unsigned) { *event = (CUevent) new Done(); return CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent event, CUstream s) { *(Done*)event = lastWork.at(s); return CUDA_SUCCESS; }
CUresult cuEventDestroy(CUevent event) { delete (Done*)event; return CUDA_SUCCESS; }
// clang-format on

CUresult cuEventQuery(CUevent event) {
  const bool isDone = reinterpret_cast<Done*>(event)->wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  return isDone ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}
