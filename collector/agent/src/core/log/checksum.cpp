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
// Folds each 16 bytes onto the next by carry-less multiplication, which leaves the remainder as it is.
[[gnu::target("pclmul")]] uint32_t addBlocks(uint32_t remainder, const __m128i* blocks, size_t count) {
  // The remainders of x^96 and x^160, reflected.
  const __m128i factors = _mm_set_epi64x(0x0CCAA009E, 0x1751997D0);
  __m128i folded = _mm_loadu_si128(blocks) ^ _mm_cvtsi32_si128(static_cast<int>(remainder));
  for (size_t i = 1; i < count; i++) {
    folded = _mm_clmulepi64_si128(folded, factors, 0x00) ^ _mm_clmulepi64_si128(folded, factors, 0x11) ^
             _mm_loadu_si128(blocks + i);
  }
  return addBytes(0, &folded, sizeof folded);
}
#endif

}  // namespace

uint32_t checksum(const void* bytes, size_t count) {
  uint32_t remainder = ~0u;
  size_t done = 0;
#ifdef __x86_64__
  if (count >= sizeof(__m128i) && __builtin_cpu_supports("pclmul")) {
    done = count - count % sizeof(__m128i);
    remainder = addBlocks(remainder, static_cast<const __m128i*>(bytes), count / sizeof(__m128i));
  }
#endif
  return ~addBytes(remainder, static_cast<const char*>(bytes) + done, count - done);
}

}  // namespace memlane
