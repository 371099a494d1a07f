// Run-time dispatch. It asks the compiler's runtime and not Highway's, which is a shared library on most
// systems: Highway stays header-only, and programs run where it is not installed.
#include "fast_cpu/kernels.hpp"

#include <vector>

namespace undula::fast {

// Each is defined by one compilation of target.cpp.
extern const Target avx512_target, avx2_target, neon_target;

namespace {

std::vector<Target> find_targets() {
  std::vector<Target> found;
#if defined(UNDULA_FAST_AVX2)
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
#if defined(UNDULA_FAST_AVX512)
  if (avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512cd")) {
    found.push_back(avx512_target);
  }
#endif
  if (avx2) found.push_back(avx2_target);
#elif defined(UNDULA_FAST_NEON)
  found.push_back(neon_target);
#endif
  return found;
}

}  // namespace

std::span<const Target> targets() {
  static const std::vector<Target> found = find_targets();
  return found;
}

}  // namespace undula::fast
