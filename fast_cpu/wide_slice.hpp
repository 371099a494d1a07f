// Stage: transform. This variant takes a full slice of a volume through the forward wavelet along y and x,
// and transposes it within the loads of the second axis. Twin: reference_cpu/transform.cpp.
//
// It takes a tenth off the time of encoding with AVX-512. With AVX2, it is slower than separate passes.
#pragma once

#include "fast_cpu/lines.hpp"
#include "fast_cpu/samples.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// This is a `Plane` for wide vectors. Value (y, x) is at[x / wide][y][x % wide].
struct alignas(64) WidePlane {
  float at[wide_chunks][side][wide];
};

// This presents the columns of one chunk to the wavelet as its lines.
struct WideColumns {
  float* first;

  HWY_INLINE WideFloats get(int64_t y) const { return Load(wide_floats, first + y * wide); }
  HWY_INLINE void set(int64_t y, WideFloats value) const { Store(value, wide_floats, first + y * wide); }
};

// Loads four adjacent values from every fourth row, until the vector is full.
template <class D>
HWY_INLINE hn::Vec<D> quads_down(D tag, const float* first) {
  if constexpr (MaxLanes(D()) == 4) {
    return Load(tag, first);
  } else {
    const hn::Half<D> half;
    return Combine(tag, quads_down(half, first + MaxLanes(half) * wide), quads_down(half, first));
  }
}

// This presents `wide` rows to the wavelet as its lines. `split` runs down a line in pairs, so of every four
// elements it asks for 2, 3, 0 and 1. The first of these calls transposes all four.
struct TransposedRows {
  const float* first;
  mutable WideFloats four[4];

  HWY_INLINE WideFloats get(int64_t x) const {
    if (x % 4 == 2) {
      const float* corner = first + x / wide * side * wide + x % wide / 4 * 4;
      UNDULA_UNROLL
      for (int64_t row = 0; row < 4; ++row) four[row] = quads_down(wide_floats, corner + row * wide);
      transpose_quads(four);
    }
    return four[x % 4];
  }
};

// `bundles.to` points at this slice's element in the first bundle of each chunk of the spectrum. Returns
// false, and writes nothing, if a sample is missing or too large.
HWY_NOINLINE HWY_FLATTEN inline bool forward_wide_slice(Rows<float> rows, Scaling<float> scaling,
                                                        const BundleList& bundles, Prefetch& prefetch) {
  WidePlane plane;
  WideFloats squares[2] = {Zero(wide_floats), Zero(wide_floats)};
  for (int y = 0; y < side; ++y) {
    if (y % width == 0) prefetch.portion();
    UNDULA_UNROLL
    for (int64_t i = wide_chunks - 1; i >= 0; --i) {
      const WideFloats values = to_values<false>(LoadU(wide_floats, rows[y] + i * wide), scaling);
      Store(values, wide_floats, plane.at[i][y]);
      squares[i % 2] = MulAdd(values, values, squares[i % 2]);
    }
  }
  if (!AllTrue(wide_floats, are_finite(squares[0] + squares[1]))) return false;
  // If this were a constant, the compiler would unroll all levels past the size of the instruction cache.
  const int count = bundles.count / wide_factor;
  const auto columns = [&](int i) HWY_ATTR { return WideColumns{plane.at[i][0]}; };
  wavelet_levels<Direction::forward>(count, columns, columns, prefetch);
  prefetch.portion<chunks>();
  const auto transposed = [&](int i) HWY_ATTR { return TransposedRows{plane.at[0][i * wide], {}}; };
  const auto to = [&](int i) HWY_ATTR {
    return InBundles<across_bundles, float>{bundles.wide_address(bundles.to, i * wide_factor)};
  };
  wavelet_levels<Direction::forward>(count, transposed, to, prefetch);
  prefetch.finish();
  return true;
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
