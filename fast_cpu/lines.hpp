// Stage: transform, for a bundle of lines at a time. transform.hpp applies these to a block.
// Twin: reference_cpu/transform.cpp.
#pragma once

#include "core/transforms/lanes.hpp"
#include "core/transforms/matrices.hpp"
#include "fast_cpu/prefetch.hpp"

// A template takes the instruction set of the place where it is defined. So the line transforms of core/ are
// included here, and nothing may include them earlier.
HWY_BEFORE_NAMESPACE();
#include "core/transforms/dct.hpp"
#include "core/transforms/lapped.hpp"
#include "core/transforms/polynomials.hpp"
#include "core/transforms/wavelet.hpp"
HWY_AFTER_NAMESPACE();

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// This gives the line transforms of core/ their arithmetic on vectors; see core/transforms/lanes.hpp.
template <class D>
struct LanesOf {
  using Lane = hn::Vec<D>;
  static HWY_INLINE Lane add(Lane a, Lane b) { return a + b; }
  static HWY_INLINE Lane subtract(Lane a, Lane b) { return a - b; }
  static HWY_INLINE Lane scale(Lane a, float factor) { return a * Set(D(), factor); }
  static HWY_INLINE Lane scale_add(Lane a, float factor, Lane b) { return MulAdd(a, Set(D(), factor), b); }
};
using WideLanes = LanesOf<WideTag<float>>;

// These are the two pitches, in floats, from one element of a line to the next.
constexpr int64_t within_bundle = width;
constexpr int64_t across_bundles = sizeof(Bundle) / sizeof(float);

// This lists bundles that are transformed together. `from` and `to` may be the same.
struct BundleList {
  static constexpr int capacity = chunks;

  int count = 0;
  const float* from[capacity];
  float* to[capacity];

  void add(const float* source, float* target) {
    from[count] = source;
    to[count++] = target;
  }

  // Returns the address of bundles i and i + 1 as one wide vector. A last bundle without a partner fills both
  // halves.
  template <class Float>
  HWY_INLINE WideAddress<Float> wide_address(Float* const (&starts)[capacity], int i) const {
    return {starts[i], starts[wide_factor == 1 ? i : min(i + 1, count - 1)]};
  }
};

template <class Transform, Direction Way, int64_t FromPitch, int64_t ToPitch>
HWY_NOINLINE HWY_FLATTEN void full_lines(WideAddress<const float> from, WideAddress<float> to) {
  WideFloats line[side];
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) line[i] = load_wide(wide_floats, from + i * FromPitch);
  Way == Direction::forward ? Transform::forward(line) : Transform::inverse(line);
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) store_wide(line[i], wide_floats, to + i * ToPitch);
}

using Lifting = Wavelet<WideLanes>;

// At the mirrored end of a line, a lifting step adds a value to itself. Doubling the weight instead gives the
// same bits, and saves the addition.
struct MirroredLanes : WideLanes {
  static HWY_INLINE Lane add(Lane a, Lane /*same*/) { return a; }
  static HWY_INLINE Lane scale_add(Lane a, float factor, Lane b) {
    return WideLanes::scale_add(a, 2 * factor, b);
  }
};

// Applies one lifting step at the position that it has reached in this iteration of `lift_level`, if any.
template <bool Inverse, int LiftingStep, int Half>
HWY_INLINE void lift_in_iteration(WideFloats (&even)[Half], WideFloats (&odd)[Half], int iteration) {
  if (iteration < LiftingStep || iteration - LiftingStep >= Half) return;
  const int k = Inverse ? iteration - LiftingStep : Half - 1 - iteration + LiftingStep;
  const bool lifts_odd = (LiftingStep % 2 == 0) != Inverse;
  if (k == (lifts_odd ? Half - 1 : 0)) {
    Wavelet<MirroredLanes>::lift<Inverse, LiftingStep, Half>(even, odd, k);
  } else {
    Lifting::lift<Inverse, LiftingStep, Half>(even, odd, k);
  }
}

// Runs one level of the wavelet as a software pipeline. Each iteration loads a pair of elements, moves every
// lifting step on by one position, and stores a pair. Only a dozen vectors are in use at a time, where one
// whole lifting step after another would need 32.
//
// The forward transform runs down the line and the inverse runs up, which lets both work in place. The third
// lifting step lags one iteration more than it must, which shortens the chain of dependent operations.
template <bool Inverse, int Half, class LoadPair, class StorePair>
HWY_INLINE void lift_level(LoadPair load, StorePair store) {
  WideFloats even[Half];
  WideFloats odd[Half];
  UNDULA_UNROLL
  for (int iteration = 0; iteration < Half + 3; ++iteration) {
    const int loaded = Inverse ? iteration : Half - 1 - iteration;
    const int stored = Inverse ? loaded - 3 : loaded + 3;
    if (iteration < Half) load(loaded, even[loaded], odd[loaded]);
    lift_in_iteration<Inverse, 0>(even, odd, iteration);
    lift_in_iteration<Inverse, 1>(even, odd, iteration);
    lift_in_iteration<Inverse, 2>(even, odd, iteration);
    lift_in_iteration<Inverse, 3>(even, odd, iteration);
    if (iteration >= 3) store(stored, even[stored], odd[stored]);
  }
}

// The wavelet reaches the elements of its lines through `get` and `set`. This form is for lines in bundles.
template <int64_t Pitch, class Float>
struct InBundles {
  WideAddress<Float> first;

  HWY_INLINE WideFloats get(int64_t i) const { return load_wide(wide_floats, first + i * Pitch); }
  HWY_INLINE void set(int64_t i, WideFloats value) const {
    store_wide(value, wide_floats, first + i * Pitch);
  }
};

// This form holds the low band between two levels of the wavelet, as whole wide vectors.
template <int Length>
struct alignas(64) LowBand {
  float at[Length][wide_factor * width];

  HWY_INLINE WideFloats get(int64_t i) const { return Load(wide_floats, at[i]); }
  HWY_INLINE void set(int64_t i, WideFloats value) { Store(value, wide_floats, at[i]); }
};

// Runs one forward level. The low band goes to `low`, and the high band to its final place in `to`.
template <int Half, class From, class To>
HWY_INLINE void split(const From& from, LowBand<Half>& low, To to) {
  lift_level<false, Half>(
      [&](int64_t k, WideFloats& even, WideFloats& odd) HWY_ATTR {
        even = from.get(2 * k);
        odd = from.get(2 * k + 1);
      },
      [&](int64_t k, WideFloats even, WideFloats odd) HWY_ATTR {
        low.set(k, WideLanes::scale(even, Lifting::gain));
        to.set(Half + k, WideLanes::scale(odd, Lifting::inverse_gain));
      });
}

// Runs one inverse level, from the low band in `low` and the high band in `from`.
template <int Half, class From, class To>
HWY_INLINE void merge(const LowBand<Half>& low, From from, To&& to) {
  lift_level<true, Half>(
      [&](int64_t k, WideFloats& even, WideFloats& odd) HWY_ATTR {
        even = WideLanes::scale(low.get(k), Lifting::inverse_gain);
        odd = WideLanes::scale(from.get(Half + k), Lifting::gain);
      },
      [&](int64_t k, WideFloats even, WideFloats odd) HWY_ATTR {
        to.set(2 * k, even);
        to.set(2 * k + 1, odd);
      });
}

// Runs the two levels that act on the first four elements.
template <Direction Way, class From, class To>
HWY_INLINE void coarsest_levels(const From& from, To&& to) {
  LowBand<2> two;
  LowBand<1> one;
  if constexpr (Way == Direction::forward) {
    split(from, two, to);
    split(two, one, to);
    to.set(0, one.get(0));
  } else {
    one.set(0, from.get(0));
    merge(one, from, two);
    merge(two, from, to);
  }
}

// Runs each level for all bundles before the next level. A level must wait for the one before it, and
// meanwhile the other bundles keep the core busy. from(i) and to(i) return the lines of wide vector number i.
template <Direction Way, class From, class To>
HWY_INLINE void wavelet_levels(int count, From from, To to, Prefetch& prefetch) {
  LowBand<16> sixteen[BundleList::capacity / wide_factor];
  LowBand<8> eight[BundleList::capacity / wide_factor];
  LowBand<4> four[BundleList::capacity / wide_factor];
  if constexpr (Way == Direction::forward) {
    for (int i = 0; i < count; ++i) {
      prefetch.portion<wide_factor>();
      split(from(i), sixteen[i], to(i));
    }
    for (int i = 0; i < count; ++i) split(sixteen[i], eight[i], to(i));
    for (int i = 0; i < count; ++i) split(eight[i], four[i], to(i));
    for (int i = 0; i < count; ++i) coarsest_levels<Way>(four[i], to(i));
  } else {
    for (int i = 0; i < count; ++i) coarsest_levels<Way>(from(i), four[i]);
    for (int i = 0; i < count; ++i) merge(four[i], from(i), eight[i]);
    for (int i = 0; i < count; ++i) merge(eight[i], from(i), sixteen[i]);
    for (int i = 0; i < count; ++i) {
      prefetch.portion<wide_factor>();
      merge(sixteen[i], from(i), to(i));
    }
  }
}

template <Direction Way, int64_t FromPitch, int64_t ToPitch>
HWY_NOINLINE HWY_FLATTEN void wavelet_lines(const BundleList& bundles, Prefetch& prefetch) {
  const auto from = [&](int i) HWY_ATTR {
    return InBundles<FromPitch, const float>{bundles.wide_address(bundles.from, i * wide_factor)};
  };
  const auto to = [&](int i) HWY_ATTR {
    return InBundles<ToPitch, float>{bundles.wide_address(bundles.to, i * wide_factor)};
  };
  wavelet_levels<Way>((bundles.count + wide_factor - 1) / wide_factor, from, to, prefetch);
}

// Forms eight sums of a matrix transform. sums[o] multiplies the inputs `first`, `first + stride` and so on
// by column o.
template <class D>
HWY_INLINE void add_products(D tag, const float* input, int first, int stride, int length,
                             const float* columns, hn::Vec<D> (&sums)[8]) {
  UNDULA_UNROLL
  for (auto& sum : sums) sum = Zero(tag);
  for (int64_t i = first; i < length; i += stride) {
    const auto value = Load(tag, input + i * Lanes(tag));
    UNDULA_UNROLL
    for (int o = 0; o < 8; ++o) sums[o] = MulAdd(value, Set(tag, columns[i * side + o]), sums[o]);
  }
}

// Transforms lines of under 32 elements by a matrix, as core/transforms/matrices.hpp defines it. The elements
// from `length` on become zero.
HWY_NOINLINE inline void short_lines(Direction way, Basis basis, int length, const float* from,
                                     int64_t from_pitch, float* to, int64_t to_pitch) {
  const LineMatrices& matrix = matrices().of(basis);
  const int row = LineMatrices::first_row(length);
  Bundle input;
  for (int i = 0; i < length; ++i) Store(Load(floats, from + i * from_pitch), floats, input.at[i]);
  for (int i = length; i < side; ++i) Store(Zero(floats), floats, to + i * to_pitch);
  Floats sums[8];
  Floats odd[8];
  for (int first = 0; way == Direction::forward && first < length; first += 8) {
    add_products(floats, input.at[0], 0, 1, length, matrix.by_sample[row] + first, sums);
    UNDULA_UNROLL
    for (int o = 0; o < 8; ++o) Store(sums[o], floats, to + (first + o) * to_pitch);
  }
  for (int first = 0; way == Direction::inverse && 2 * first < length; first += 8) {
    add_products(floats, input.at[0], 0, 2, length, matrix.by_coefficient[row] + first, sums);
    add_products(floats, input.at[0], 1, 2, length, matrix.by_coefficient[row] + first, odd);
    for (int j = first; j < first + 8 && 2 * j < length; ++j) {
      Store(sums[j - first] + odd[j - first], floats, to + j * to_pitch);
      Store(sums[j - first] - odd[j - first], floats, to + (length - 1 - j) * to_pitch);
    }
  }
}

// Transforms the listed bundles, whose lines all have this length. It chooses among the variants above.
template <Direction Way, int64_t FromPitch = within_bundle, int64_t ToPitch = within_bundle>
HWY_INLINE void transform_lines(Basis basis, int length, const BundleList& bundles, Prefetch& prefetch) {
  if (basis == Basis::padded_wavelet || (basis == Basis::wavelet && length == side)) {
    return wavelet_lines<Way, FromPitch, ToPitch>(bundles, prefetch);
  }
  for (int i = 0; length < side && i < bundles.count; ++i) {
    prefetch.portion();
    short_lines(Way, basis, length, bundles.from[i], FromPitch, bundles.to[i], ToPitch);
  }
  const auto transform = basis == Basis::dct ? full_lines<Dct<WideLanes>, Way, FromPitch, ToPitch>
                                             : full_lines<Polynomials<WideLanes>, Way, FromPitch, ToPitch>;
  for (int i = 0; length == side && i < bundles.count; i += wide_factor) {
    prefetch.portion<wide_factor>();
    transform(bundles.wide_address(bundles.from, i), bundles.wide_address(bundles.to, i));
  }
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
