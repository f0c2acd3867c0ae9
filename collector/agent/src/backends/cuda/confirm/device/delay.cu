// One block of each kernel is queued around the earlier side. The time limit is kept here, so it holds whatever the
// host is waiting for.
#include "backends/cuda/confirm/mailbox.h"

using namespace memlane::confirm;

namespace {

__device__ uint64_t nowNs() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// SplitMix64's finaliser. It is one to one, so a change to one word always changes the digest.
__device__ uint64_t scramble(uint64_t x) {
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

// Reads whole aligned words, which cross no page, and masks what lies outside the range.
__device__ uint64_t digest(const volatile Mailbox* mailbox) {
  __shared__ unsigned long long total;
  const uint64_t start = mailbox->address, end = start + mailbox->size;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  uint64_t sum = 0;
  for (uint64_t at = start / 8 * 8 + threadIdx.x * 8; at < end; at += kDelayThreads * 8) {
    uint64_t word = *reinterpret_cast<const volatile uint64_t*>(at);
    if (at < start) word &= ~0ull << (start - at) * 8;
    if (at + 8 > end) word &= ~0ull >> (at + 8 - end) * 8;
    sum += scramble(word + scramble(at));
  }
  atomicAdd(&total, sum);
  __syncthreads();
  const uint64_t result = total;
  __syncthreads();
  return result;
}

__device__ void reach(volatile Mailbox* mailbox, Stage stage) {
  __threadfence_system();
  mailbox->stage = stage;
  __threadfence_system();
}

}  // namespace

extern "C" __global__ void memlane_hold(volatile Mailbox* mailbox, uint64_t limitNs) {
  __shared__ Request request;
  __shared__ bool timedOut;
  const bool leads = threadIdx.x == 0;
  const uint64_t start = nowNs();
  if (leads) reach(mailbox, Stage::Holding);
  bool measured = false;
  for (;;) {
    if (leads) {
      const Request awaitingChange = measured ? Request::Measure : Request::Hold;
      while ((request = mailbox->request) == awaitingChange && nowNs() - start < limitNs) __nanosleep(2000);
      timedOut = request == awaitingChange;
      __threadfence_system();
    }
    __syncthreads();
    if (timedOut || request != Request::Measure) break;
    const uint64_t bytes = digest(mailbox);
    measured = true;
    if (leads) {
      mailbox->beforeBoth = bytes;
      reach(mailbox, Stage::Measured);
    }
  }
  const uint64_t bytes = measured ? digest(mailbox) : 0;
  if (!leads) return;
  mailbox->afterLater = bytes;
  mailbox->wasMeasured = measured;
  mailbox->timedOut = timedOut;
  reach(mailbox, Stage::Released);
}

extern "C" __global__ void memlane_measure(volatile Mailbox* mailbox) {
  const uint64_t bytes = mailbox->wasMeasured && !mailbox->timedOut ? digest(mailbox) : 0;
  if (threadIdx.x != 0) return;
  mailbox->afterBoth = bytes;
  reach(mailbox, Stage::Done);
}
