// Stage: lapped transform, for a wide vector of lines along any axis. Twin: reference_cpu/lapped/lines.hpp.
//
// The oracle leaves alone what lies outside an overlap. Here that takes the identity rotation, which can
// change only the sign of a zero. No level and no decoded sample depends on that sign.
#pragma once

#include "fast_cpu/wide_slice.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// This holds one tile of `wide` lines side by side. It is padded for the same reason as a `Bundle`.
struct alignas(64) WideLines {
  float at[side][wide];
  float padding[16];

  HWY_INLINE WideFloats get(int i) const { return Load(wide_floats, at[i]); }
  HWY_INLINE void set(int i, WideFloats value) { Store(value, wide_floats, at[i]); }

  template <int Count = side>
  HWY_INLINE void clear(int first = 0) {
    UNDULA_UNROLL
    for (int i = 0; i < Count; ++i) set(first + i, Zero(wide_floats));
  }

  // Returns the largest magnitude in each line, among `Count` elements.
  template <int Count = side>
  HWY_INLINE WideFloats largest(int first = 0) const {
    if constexpr (Count == 1) {
      return Abs(get(first));
    } else {
      return Max(largest<Count / 2>(first), largest<Count / 2>(first + Count / 2));
    }
  }
};

// Transposes `wide` adjacent elements of a `WideLines` into as many of another.
HWY_INLINE void transpose_square(const float* from, float* to) {
  UNDULA_UNROLL
  for (int column = 0; column < wide; column += 4) {
    WideFloats four[4];
    UNDULA_UNROLL
    for (int i = 0; i < 4; ++i) four[i] = quads_down(wide_floats, from + i * wide + column);
    transpose_quads(four);
    UNDULA_UNROLL
    for (int i = 0; i < 4; ++i) Store(four[i], wide_floats, to + (column + i) * wide);
  }
}

inline constexpr Rotations rotations = Rotations::all();

// Returns the rotations at the face before a tile, by their distance from it.
HWY_INLINE const Rotation* rotations_before(int64_t tile, int64_t extent) {
  return rotations.at[overlap_before(tile, extent)];
}

// Returns the number of the face that is nearest to an element.
HWY_INLINE int64_t nearest_face(int64_t i) { return (i + max_overlap) / side; }

// Folds or unfolds the two values that lie at the same distance from a face.
template <Direction Way, class V>
HWY_INLINE void rotate_pair(V& before, V& after, Rotation rotation) {
  using Fold = Folding<LanesOf<hn::DFromV<V>>>;
  constexpr bool folds = Way == Direction::forward;
  const V was_before = before;
  before = folds ? Fold::fold_before(before, after, rotation) : Fold::unfold_before(before, after, rotation);
  after =
      folds ? Fold::fold_after(after, was_before, rotation) : Fold::unfold_after(after, was_before, rotation);
}

// Folds or unfolds the face between two tiles.
template <Direction Way>
HWY_INLINE void rotate_face(WideLines& before, WideLines& after, const Rotation* rotation) {
  UNDULA_UNROLL
  for (int k = 0; k < max_overlap; ++k) {
    WideFloats left = before.get(side - 1 - k);
    WideFloats right = after.get(k);
    rotate_pair<Way>(left, right, rotation[k]);
    before.set(side - 1 - k, left);
    after.set(k, right);
  }
}

template <void (*Transform)(WideFloats (&)[side])>
HWY_NOINLINE HWY_FLATTEN void full_tile(WideLines& lines) {
  WideFloats line[side];
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) line[i] = lines.get(i);
  Transform(line);
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) lines.set(i, line[i]);
}

// Multiplies lines of under 32 elements by a matrix. The elements from `length` on become zero.
HWY_NOINLINE inline void short_tile(WideLines& lines, int length, const float (*matrix)[side]) {
  const WideLines input = lines;
  lines.clear();
  for (int first = 0; first < length; first += 8) {
    WideFloats sums[8];
    add_products(wide_floats, input.at[0], 0, 1, length, matrix[LineMatrices::first_row(length)] + first,
                 sums);
    UNDULA_UNROLL
    for (int o = 0; o < 8; ++o) lines.set(first + o, sums[o]);
  }
}

// Takes the folded elements of a tile to its coefficients, or back.
template <Direction Way>
HWY_INLINE void transform_tile(WideLines& lines, int64_t tile, int64_t extent) {
  using Cosines = Dct<WideLanes>;
  constexpr bool forward = Way == Direction::forward;
  const int64_t left = extent - side * tile;
  // An inner tile takes the DCT-IV, which is its own inverse. The last takes the DCT-II at its true length.
  if (left > side) return full_tile<Cosines::fourth>(lines);
  if (left == side) return forward ? full_tile<Cosines::forward>(lines) : full_tile<Cosines::inverse>(lines);
  short_tile(lines, int(left), forward ? matrices().dct.by_sample : matrices().dct.by_coefficient);
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
