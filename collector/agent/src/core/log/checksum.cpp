#include "core/log/checksum.h"

#include <array>

#ifdef __x86_64__
#include <wmmintrin.h>
#endif

namespace memlane {
namespace {

constexpr uint32_t kPolynomial = 0xEDB88320;

constexpr std::array<uint32_t, 256> kRemainders = [] {
  std::array<uint32_t, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); byte++) {
    table[byte] = byte;
    for (int bit = 0; bit < 8; bit++) table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? kPolynomial : 0);
  }
  return table;
}();

uint32_t addBytes(uint32_t remainder, const void* bytes, size_t count) {
  const auto* next = static_cast<const uint8_t*>(bytes);
  while (count-- > 0) remainder = remainder >> 8 ^ kRemainders[(remainder ^ *next++) & 0xff];
  return remainder;
}

#ifdef __x86_64__
// A multiplication is slow to finish, so several run side by side.
constexpr size_t kLanes = 4;
constexpr size_t kStrideBytes = kLanes * sizeof(__m128i);

// Folds each stride onto the next by carry-less multiplication, which leaves the remainder as it is.
[[gnu::target("pclmul")]] uint32_t addStrides(uint32_t remainder, const __m128i* next, size_t strides) {
  // The remainders of x^480 and x^544, reflected.
  const __m128i factors = _mm_set_epi64x(0x1C6E41596, 0x154442BD4);
  __m128i lanes[kLanes];
  for (__m128i& lane : lanes) lane = _mm_loadu_si128(next++);
  lanes[0] ^= _mm_cvtsi32_si128(static_cast<int>(remainder));
  while (--strides > 0) {
#pragma GCC unroll 4
    for (__m128i& lane : lanes) {
      lane = _mm_clmulepi64_si128(lane, factors, 0x00) ^ _mm_clmulepi64_si128(lane, factors, 0x11) ^
             _mm_loadu_si128(next++);
    }
  }
  return addBytes(0, lanes, sizeof lanes);
}
#endif

}  // namespace

uint32_t checksum(const void* bytes, size_t count) {
  uint32_t remainder = ~0u;
  size_t done = 0;
#ifdef __x86_64__
  if (count >= kStrideBytes && __builtin_cpu_supports("pclmul")) {
    done = count - count % kStrideBytes;
    remainder = addStrides(remainder, static_cast<const __m128i*>(bytes), count / kStrideBytes);
  }
#endif
  return ~addBytes(remainder, static_cast<const char*>(bytes) + done, count - done);
}

}  // namespace memlane
