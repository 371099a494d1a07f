// Samples to binary32 working values and back, and the quantizer of the published coders.
#pragma once

#include "core/settings.hpp"

namespace undula {

// Working values are samples times a power of two that comes from the step alone, so that the transforms
// see the same numbers at any amplitude.
template <class Sample>
struct Scaling {
  Sample down, up;    // exact powers of two
  Sample negligible;  // 2^-40 steps: smaller samples load as zero, which keeps subnormals out of transforms
  float to_steps;     // the published `mulfac`, for working values
  float step;         // in working values

  UNDULA_SHARED static Scaling of(double step) {
    constexpr int limit = sizeof(Sample) == 4 ? 126 : 1022;
    const int exponent = clamp(int(bits_as<uint64_t>(step) >> 52) - 1023, -limit, limit);
    const double scaled = step * power_of_two(-exponent);
    return {Sample(power_of_two(-exponent)), Sample(power_of_two(exponent)), Sample(step * 0x1p-40),
            float(1 / scaled), float(scaled)};
  }

  UNDULA_SHARED float load(Sample sample) const {
    return abs(sample) < negligible ? 0.0F : float(sample * down);
  }

  // Adding the offset, even a zero one, also turns -0 into +0. A decoder may therefore skip lines of zeros.
  UNDULA_SHARED Sample store(float value, Sample offset = 0) const {
    return saturated(fma(Sample(value), up, offset));
  }

  UNDULA_SHARED static Sample saturated(Sample value) {
    if constexpr (sizeof(Sample) == 4) {
      return __builtin_fminf(__builtin_fmaxf(value, -__FLT_MAX__), __FLT_MAX__);
    } else {
      return __builtin_fmin(__builtin_fmax(value, -__DBL_MAX__), __DBL_MAX__);
    }
  }
};

// The one test that sends a block to its raw samples: a coefficient, in steps, is not finite or needs 32
// bits.
UNDULA_SHARED bool representable(float steps) { return abs(steps) < 0x1p31F; }

// The published quantizer, for representable coefficients: toward zero, and back to the edge of the bin.
UNDULA_SHARED int32_t truncate(float steps) { return int32_t(steps); }
UNDULA_SHARED float bin_edge(int32_t level, float step) { return float(level) * step; }

}  // namespace undula
