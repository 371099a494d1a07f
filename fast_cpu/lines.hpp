// The line transforms of core/, on a bundle of lines at a time.
#pragma once

#include "core/lanes.hpp"
#include "fast_cpu/vectors.hpp"

// A template takes the instruction set of the place where it is defined, so these come in here, and nothing
// may include them earlier.
HWY_BEFORE_NAMESPACE();
#include "core/dct.hpp"
#include "core/wavelet.hpp"
HWY_AFTER_NAMESPACE();

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

struct VectorLanes {
  using Lane = Floats;
  static HWY_INLINE Lane add(Lane a, Lane b) { return a + b; }
  static HWY_INLINE Lane subtract(Lane a, Lane b) { return a - b; }
  static HWY_INLINE Lane scale(Lane a, float factor) { return a * Set(floats, factor); }
  static HWY_INLINE Lane scale_add(Lane a, float factor, Lane b) { return MulAdd(a, Set(floats, factor), b); }
};

// As in the oracle: `padded_wavelet` takes every line as 32 long, and the others take the DCT at its true
// length for a shorter one.
enum class Basis : uint8_t { padded_wavelet, wavelet, dct };
enum class Direction : uint8_t { forward, inverse };

// In floats, from one element of a line to the next.
constexpr int64_t within_bundle = width;
constexpr int64_t across_bundles = sizeof(Bundle) / sizeof(float);

template <Direction Way, bool IsDct, int64_t FromPitch, int64_t ToPitch>
HWY_NOINLINE HWY_FLATTEN void transform_full(const float* from, float* to) {
  Floats line[side];
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) line[i] = Load(floats, from + i * FromPitch);
  if constexpr (IsDct) {
    Way == Direction::forward ? Dct<VectorLanes>::forward(line) : Dct<VectorLanes>::inverse(line);
  } else if constexpr (Way == Direction::forward) {
    Wavelet<VectorLanes>::forward<side>(line);
  } else {
    Wavelet<VectorLanes>::inverse<side>(line);
  }
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) Store(line[i], floats, to + i * ToPitch);
}

// Elements from `length` on become zero.
HWY_NOINLINE inline void transform_short(Direction way, int length, const float* from, int64_t from_pitch,
                                         float* to, int64_t to_pitch) {
  constexpr int together = 8;
  const auto* rows = way == Direction::forward ? short_dct().forward : short_dct().inverse;
  rows += ShortDct::first_row(length);
  Bundle input;
  for (int i = 0; i < length; ++i) Store(Load(floats, from + i * from_pitch), floats, input.at[i]);
  for (int first = 0; first < side; first += together) {
    Floats sums[together];
    UNDULA_UNROLL
    for (Floats& sum : sums) sum = Zero(floats);
    for (int i = 0; i < (first < length ? length : 0); ++i) {
      const Floats value = Load(floats, input.at[i]);
      UNDULA_UNROLL
      for (int o = 0; o < together; ++o) sums[o] = MulAdd(value, Set(floats, rows[i][first + o]), sums[o]);
    }
    UNDULA_UNROLL
    for (int o = 0; o < together; ++o) Store(sums[o], floats, to + (first + o) * to_pitch);
  }
}

// `from` and `to` may be the same.
template <Direction Way, int64_t FromPitch = within_bundle, int64_t ToPitch = within_bundle>
HWY_INLINE void transform_lines(Basis basis, int length, const float* from, float* to) {
  if (length < side && basis != Basis::padded_wavelet) {
    transform_short(Way, length, from, FromPitch, to, ToPitch);
  } else if (basis == Basis::dct) {
    transform_full<Way, true, FromPitch, ToPitch>(from, to);
  } else {
    transform_full<Way, false, FromPitch, ToPitch>(from, to);
  }
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
