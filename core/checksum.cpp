#include <cstring>

#include "core/header.hpp"

namespace undula {
namespace {

// The inner loop has a fixed length, which is what compilers vectorize at -O2.
__attribute__((always_inline)) inline uint32_t add_terms(const char* bytes, uint64_t count,
                                                         uint32_t position) {
  constexpr uint32_t run = 64;
  const auto term = [&](uint32_t i) __attribute__((always_inline)) {
    uint32_t word = 0;
    std::memcpy(&word, bytes + 4 * size_t(i), 4);
    return checksum_term(word, position + i);
  };
  uint32_t sum = 0;
  for (; count >= run; count -= run, position += run, bytes += size_t(4) * run) {
    for (uint32_t i = 0; i < run; ++i) sum += term(i);
  }
  for (uint32_t i = 0; i < count; ++i) sum += term(i);
  return sum;
}

#ifdef __x86_64__
// The x86-64 baseline has no vector multiply of 32-bit lanes.
__attribute__((target("avx2"))) uint32_t add_terms_avx2(const char* bytes, uint64_t count,
                                                        uint32_t position) {
  return add_terms(bytes, count, position);
}
#endif

}  // namespace

uint32_t checksum_terms(const void* words, uint64_t count, uint32_t position) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return add_terms_avx2(static_cast<const char*>(words), count, position);
#endif
  return add_terms(static_cast<const char*>(words), count, position);
}

}  // namespace undula
