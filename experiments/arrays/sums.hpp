// These functors for parallel.hpp compute the sums behind the metrics.
#pragma once

#include "core/portable.hpp"

namespace undula::experiments {

// A pair of samples with a NaN or an infinity is left out if both are the same kind of non-number, and is
// otherwise a mismatch.
template <class Real>
struct ErrorSums {
  Real signal_energy = 0, error_energy = 0;
  double largest_error = 0;
  double lowest = __DBL_MAX__, highest = -__DBL_MAX__;  // of the original
  uint64_t finite = 0, mismatched = 0;

  UNDULA_SHARED void take(double original, double decoded) {
    if (!is_finite(original) || !is_finite(decoded)) {
      mismatched += original == decoded || (__builtin_isnan(original) && __builtin_isnan(decoded)) ? 0 : 1;
      return;
    }
    const Real error = Real(decoded) - original;
    add(ErrorSums{Real(original) * original, error * error, abs(decoded - original), original, original, 1,
                  0});
  }

  template <class Other>
  UNDULA_SHARED void add(const ErrorSums<Other>& other) {
    signal_energy += other.signal_energy;
    error_energy += other.error_energy;
    largest_error = max(largest_error, other.largest_error);
    lowest = min(lowest, other.lowest);
    highest = max(highest, other.highest);
    finite += other.finite;
    mismatched += other.mismatched;
  }
};

// `Real` must hold the squares of the samples.
template <class Original, class Decoded, class Real = double>
struct Compare {
  using Sum = ErrorSums<Real>;
  const Original* original;
  const Decoded* decoded;

  UNDULA_SHARED Sum operator()(uint64_t first, uint64_t last) const {
    Sum sum;
    for (uint64_t i = first; i < last; ++i) sum.take(original[i], decoded[i]);
    return sum;
  }
};

// This is the finalizer of SplitMix64, a bijection in which every bit changes about half of the others.
UNDULA_SHARED uint64_t mix64(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
  return bits ^ bits >> 31;
}

// The hash adds one term for each word and its position, so the order of the sum does not matter.
struct Hash {
  uint64_t value = 0;

  UNDULA_SHARED void add(Hash other) { value += other.value; }
};

struct HashWords {
  using Sum = Hash;
  const void* words;

  UNDULA_SHARED Hash operator()(uint64_t first, uint64_t last) const {
    Hash hash;
    for (uint64_t i = first; i < last; ++i) {
      uint32_t word = 0;
      __builtin_memcpy(&word, static_cast<const uint32_t*>(words) + i, sizeof word);
      hash.value += mix64(word + (i + 1) * 0x9E3779B97F4A7C15U);
    }
    return hash;
  }
};

}  // namespace undula::experiments
