// The line transforms of core/, on a bundle of lines at a time.
#pragma once

#include "core/transforms/lanes.hpp"
#include "core/transforms/matrices.hpp"
#include "fast_cpu/prefetch.hpp"

// A template takes the instruction set of the place where it is defined, so these come in here, and nothing
// may include them earlier.
HWY_BEFORE_NAMESPACE();
#include "core/transforms/dct.hpp"
#include "core/transforms/polynomials.hpp"
#include "core/transforms/wavelet.hpp"
HWY_AFTER_NAMESPACE();

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

template <class D>
struct LanesOf {
  using Lane = hn::Vec<D>;
  static HWY_INLINE Lane add(Lane a, Lane b) { return a + b; }
  static HWY_INLINE Lane subtract(Lane a, Lane b) { return a - b; }
  static HWY_INLINE Lane scale(Lane a, float factor) { return a * Set(D(), factor); }
  static HWY_INLINE Lane scale_add(Lane a, float factor, Lane b) { return MulAdd(a, Set(D(), factor), b); }
};
using VectorLanes = LanesOf<Tag<float>>;
using WideLanes = LanesOf<WideTag<float>>;

// In floats, from one element of a line to the next.
constexpr int64_t within_bundle = width;
constexpr int64_t across_bundles = sizeof(Bundle) / sizeof(float);

// Bundles that are transformed together. `from` and `to` may be the same.
struct BundleList {
  static constexpr int most = chunks;

  int count = 0;
  const float* from[most];
  float* to[most];

  void add(const float* source, float* target) {
    from[count] = source;
    to[count++] = target;
  }

  // The bundles from `i` on that share a wide vector. One without a neighbour fills both runs.
  template <class Float>
  HWY_INLINE Runs<Float> runs(Float* const (&bundles)[most], int i) const {
    return {bundles[i], bundles[abreast == 1 ? i : min(i + 1, count - 1)]};
  }
};

template <class Transform, Direction Way, int64_t FromPitch, int64_t ToPitch>
HWY_NOINLINE HWY_FLATTEN void full_lines(const float* from, float* to) {
  Floats line[side];
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) line[i] = Load(floats, from + i * FromPitch);
  Way == Direction::forward ? Transform::forward(line) : Transform::inverse(line);
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) Store(line[i], floats, to + i * ToPitch);
}

using Lifting = Wavelet<WideLanes>;

// At the mirrored end a lifting step adds a value to itself. Doubling the weight instead gives the same bits.
struct MirroredLanes : WideLanes {
  static HWY_INLINE Lane add(Lane a, Lane /*same*/) { return a; }
  static HWY_INLINE Lane scale_add(Lane a, float factor, Lane b) {
    return WideLanes::scale_add(a, 2 * factor, b);
  }
};

template <bool Inverse, int Step, int Half>
HWY_INLINE void lift_in_turn(WideFloats (&even)[Half], WideFloats (&odd)[Half], int turn) {
  if (turn < Step || turn - Step >= Half) return;
  const int k = Inverse ? turn - Step : Half - 1 - turn + Step;
  const bool lifts_odd = (Step % 2 == 0) != Inverse;
  if (k == (lifts_odd ? Half - 1 : 0)) {
    Wavelet<MirroredLanes>::lift<Inverse, Step, Half>(even, odd, k);
  } else {
    Lifting::lift<Inverse, Step, Half>(even, odd, k);
  }
}

// One level of the wavelet as a pipeline: in each turn a pair is loaded, each lifting step moves on by one
// position, and a pair is stored. Only a dozen vectors are alive at a time, where the steps one after another
// would keep 32. Forward it runs downward and back upward, which lets both work in place. The third step lags
// a turn more than it must, so that less of a turn waits for the rest of it.
template <bool Inverse, int Half, class LoadPair, class StorePair>
HWY_INLINE void lift_level(LoadPair load, StorePair store) {
  WideFloats even[Half];
  WideFloats odd[Half];
  UNDULA_UNROLL
  for (int turn = 0; turn < Half + 3; ++turn) {
    const int loaded = Inverse ? turn : Half - 1 - turn;
    const int stored = Inverse ? loaded - 3 : loaded + 3;
    if (turn < Half) load(loaded, even[loaded], odd[loaded]);
    lift_in_turn<Inverse, 0>(even, odd, turn);
    lift_in_turn<Inverse, 1>(even, odd, turn);
    lift_in_turn<Inverse, 2>(even, odd, turn);
    lift_in_turn<Inverse, 3>(even, odd, turn);
    if (turn >= 3) store(stored, even[stored], odd[stored]);
  }
}

// Elements of lines that lie in bundles, and of those between two levels, which are whole wide vectors.
template <int64_t Pitch, class Float>
struct InBundles {
  Runs<Float> first;

  HWY_INLINE WideFloats get(int64_t i) const { return load_runs(wide_floats, first + i * Pitch); }
  HWY_INLINE void set(int64_t i, WideFloats value) const {
    store_runs(value, wide_floats, first + i * Pitch);
  }
};

template <int Length>
struct alignas(64) LowBand {
  float at[Length][abreast * width];

  HWY_INLINE WideFloats get(int64_t i) const { return Load(wide_floats, at[i]); }
  HWY_INLINE void set(int64_t i, WideFloats value) { Store(value, wide_floats, at[i]); }
};

// The low half goes to `low`, and the high half to its place in `to`.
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

// Level by level: a level must wait for the one before, and meanwhile the other lines keep the core busy.
// from(i) and to(i) give the elements of wide vector number i.
template <Direction Way, class From, class To>
HWY_INLINE void wavelet_levels(int count, From from, To to, Prefetch& prefetch) {
  LowBand<16> sixteen[BundleList::most / abreast];
  LowBand<8> eight[BundleList::most / abreast];
  LowBand<4> four[BundleList::most / abreast];
  if constexpr (Way == Direction::forward) {
    for (int i = 0; i < count; ++i) {
      prefetch.portion<abreast>();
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
      prefetch.portion<abreast>();
      merge(sixteen[i], from(i), to(i));
    }
  }
}

template <Direction Way, int64_t FromPitch, int64_t ToPitch>
HWY_NOINLINE HWY_FLATTEN void wavelet_lines(const BundleList& batch, Prefetch& prefetch) {
  const auto from = [&](int i) HWY_ATTR {
    return InBundles<FromPitch, const float>{batch.runs(batch.from, i * abreast)};
  };
  const auto to = [&](int i)
                      HWY_ATTR { return InBundles<ToPitch, float>{batch.runs(batch.to, i * abreast)}; };
  wavelet_levels<Way>((batch.count + abreast - 1) / abreast, from, to, prefetch);
}

// Eight sums of a matrix transform: sums[o] takes every `step`-th input from `first` on, with column o.
HWY_INLINE void add_products(const Bundle& input, int first, int step, int length, const float* columns,
                             Floats (&sums)[8]) {
  UNDULA_UNROLL
  for (Floats& sum : sums) sum = Zero(floats);
  for (int64_t i = first; i < length; i += step) {
    const Floats value = Load(floats, input.at[i]);
    UNDULA_UNROLL
    for (int o = 0; o < 8; ++o) sums[o] = MulAdd(value, Set(floats, columns[i * side + o]), sums[o]);
  }
}

// Elements from `length` on become zero.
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
    add_products(input, 0, 1, length, matrix.by_sample[row] + first, sums);
    UNDULA_UNROLL
    for (int o = 0; o < 8; ++o) Store(sums[o], floats, to + (first + o) * to_pitch);
  }
  for (int first = 0; way == Direction::inverse && 2 * first < length; first += 8) {
    add_products(input, 0, 2, length, matrix.by_coefficient[row] + first, sums);
    add_products(input, 1, 2, length, matrix.by_coefficient[row] + first, odd);
    for (int j = first; j < first + 8 && 2 * j < length; ++j) {
      Store(sums[j - first] + odd[j - first], floats, to + j * to_pitch);
      Store(sums[j - first] - odd[j - first], floats, to + (length - 1 - j) * to_pitch);
    }
  }
}

template <Direction Way, int64_t FromPitch = within_bundle, int64_t ToPitch = within_bundle>
HWY_INLINE void transform_lines(Basis basis, int length, const BundleList& batch, Prefetch& prefetch) {
  if (basis == Basis::padded_wavelet || (basis == Basis::wavelet && length == side)) {
    return wavelet_lines<Way, FromPitch, ToPitch>(batch, prefetch);
  }
  for (int i = 0; i < batch.count; ++i) {
    prefetch.portion();
    if (length < side) {
      short_lines(Way, basis, length, batch.from[i], FromPitch, batch.to[i], ToPitch);
    } else if (basis == Basis::dct) {
      full_lines<Dct<VectorLanes>, Way, FromPitch, ToPitch>(batch.from[i], batch.to[i]);
    } else {
      full_lines<Polynomials<VectorLanes>, Way, FromPitch, ToPitch>(batch.from[i], batch.to[i]);
    }
  }
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
