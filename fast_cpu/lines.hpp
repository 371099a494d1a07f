// The line transforms of core/, on a bundle of lines at a time.
#pragma once

#include "core/lanes.hpp"
#include "fast_cpu/prefetch.hpp"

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

// Bundles that are transformed together. `from` and `to` may be the same.
struct Batch {
  static constexpr int most = chunks;

  int count = 0;
  const float* from[most];
  float* to[most];

  void add(const float* source, float* target) {
    from[count] = source;
    to[count++] = target;
  }
};

template <Direction Way, int64_t FromPitch, int64_t ToPitch>
HWY_NOINLINE HWY_FLATTEN void dct_lines(const float* from, float* to) {
  Floats line[side];
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) line[i] = Load(floats, from + i * FromPitch);
  Way == Direction::forward ? Dct<VectorLanes>::forward(line) : Dct<VectorLanes>::inverse(line);
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) Store(line[i], floats, to + i * ToPitch);
}

using Lifting = Wavelet<VectorLanes>;

// One level of the wavelet as a pipeline: in each turn a pair is loaded, each lifting step moves on by one
// position, and a pair is stored. Only a dozen vectors are alive at a time, where the steps one after another
// would keep 32. Forward it runs downward and back upward, which lets both work in place.
template <bool Inverse, int Half, class LoadPair, class StorePair>
HWY_INLINE void lift_level(LoadPair load, StorePair store) {
  constexpr int lag[4] = {0, 1, 1, 2};
  Floats even[Half];
  Floats odd[Half];
  UNDULA_UNROLL
  for (int turn = 0; turn < Half + lag[3]; ++turn) {
    const auto due = [&](int behind) HWY_ATTR { return turn >= behind && turn - behind < Half; };
    const auto at = [&](int behind) HWY_ATTR { return Inverse ? turn - behind : Half - 1 - turn + behind; };
    if (due(0)) load(at(0), even[at(0)], odd[at(0)]);
    if (due(lag[0])) Lifting::lift<Inverse, 0, Half>(even, odd, at(lag[0]));
    if (due(lag[1])) Lifting::lift<Inverse, 1, Half>(even, odd, at(lag[1]));
    if (due(lag[2])) Lifting::lift<Inverse, 2, Half>(even, odd, at(lag[2]));
    if (due(lag[3])) Lifting::lift<Inverse, 3, Half>(even, odd, at(lag[3]));
    if (due(lag[3])) store(at(lag[3]), even[at(lag[3])], odd[at(lag[3])]);
  }
}

// The low half goes to `low`, and the high half to its place in `to`.
template <int Half, int64_t FromPitch, int64_t ToPitch>
HWY_INLINE void split(const float* from, float* low, float* to) {
  lift_level<false, Half>(
      [&](int64_t k, Floats& even, Floats& odd) HWY_ATTR {
        even = Load(floats, from + 2 * k * FromPitch);
        odd = Load(floats, from + (2 * k + 1) * FromPitch);
      },
      [&](int64_t k, Floats even, Floats odd) HWY_ATTR {
        Store(VectorLanes::scale(even, Lifting::gain), floats, low + k * width);
        Store(VectorLanes::scale(odd, Lifting::inverse_gain), floats, to + (Half + k) * ToPitch);
      });
}

template <int Half, int64_t FromPitch, int64_t ToPitch>
HWY_INLINE void merge(const float* low, const float* from, float* to) {
  lift_level<true, Half>(
      [&](int64_t k, Floats& even, Floats& odd) HWY_ATTR {
        even = VectorLanes::scale(Load(floats, low + k * width), Lifting::inverse_gain);
        odd = VectorLanes::scale(Load(floats, from + (Half + k) * FromPitch), Lifting::gain);
      },
      [&](int64_t k, Floats even, Floats odd) HWY_ATTR {
        Store(even, floats, to + 2 * k * ToPitch);
        Store(odd, floats, to + (2 * k + 1) * ToPitch);
      });
}

template <Direction Way, int64_t FromPitch, int64_t ToPitch>
HWY_INLINE void coarsest_levels(const float* from, float* to) {
  Floats line[4];
  UNDULA_UNROLL
  for (int i = 0; i < 4; ++i) line[i] = Load(floats, from + i * FromPitch);
  Way == Direction::forward ? Lifting::forward<4>(line) : Lifting::inverse<4>(line);
  UNDULA_UNROLL
  for (int i = 0; i < 4; ++i) Store(line[i], floats, to + i * ToPitch);
}

// Level by level: a level must wait for the one before, and meanwhile the other bundles keep the core busy.
template <Direction Way, int64_t FromPitch, int64_t ToPitch>
HWY_NOINLINE HWY_FLATTEN void wavelet_lines(const Batch& batch, Prefetch& prefetch) {
  struct alignas(64) {
    float sixteen[16 * width], eight[8 * width], four[4 * width];
  } low[Batch::most];
  const int count = batch.count;
  if constexpr (Way == Direction::forward) {
    for (int i = 0; i < count; ++i) {
      prefetch.portion();
      split<16, FromPitch, ToPitch>(batch.from[i], low[i].sixteen, batch.to[i]);
    }
    for (int i = 0; i < count; ++i) split<8, width, ToPitch>(low[i].sixteen, low[i].eight, batch.to[i]);
    for (int i = 0; i < count; ++i) split<4, width, ToPitch>(low[i].eight, low[i].four, batch.to[i]);
    for (int i = 0; i < count; ++i) coarsest_levels<Way, width, ToPitch>(low[i].four, batch.to[i]);
  } else {
    for (int i = 0; i < count; ++i) coarsest_levels<Way, FromPitch, width>(batch.from[i], low[i].four);
    for (int i = 0; i < count; ++i) merge<4, FromPitch, width>(low[i].four, batch.from[i], low[i].eight);
    for (int i = 0; i < count; ++i) merge<8, FromPitch, width>(low[i].eight, batch.from[i], low[i].sixteen);
    for (int i = 0; i < count; ++i) {
      prefetch.portion();
      merge<16, FromPitch, ToPitch>(low[i].sixteen, batch.from[i], batch.to[i]);
    }
  }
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

template <Direction Way, int64_t FromPitch = within_bundle, int64_t ToPitch = within_bundle>
HWY_INLINE void transform_lines(Basis basis, int length, const Batch& batch, Prefetch& prefetch) {
  if (basis == Basis::padded_wavelet || (basis == Basis::wavelet && length == side)) {
    return wavelet_lines<Way, FromPitch, ToPitch>(batch, prefetch);
  }
  for (int i = 0; i < batch.count; ++i) {
    prefetch.portion();
    if (length == side) {
      dct_lines<Way, FromPitch, ToPitch>(batch.from[i], batch.to[i]);
    } else {
      transform_short(Way, length, batch.from[i], FromPitch, batch.to[i], ToPitch);
    }
  }
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
