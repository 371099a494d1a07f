// The forward wavelet of a full slice of a volume, with the transposition inside the loads of its second
// axis. That takes a tenth off an encode with AVX-512, and is slower than separate passes with AVX2.
#pragma once

#include "fast_cpu/lines.hpp"
#include "fast_cpu/samples.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

constexpr int wide = abreast * width;
constexpr int strips = side / wide;

// (y, x) is at[x / wide][y][x % wide].
struct alignas(64) WidePlane {
  float at[strips][side][wide];
};

struct StripColumns {
  float* first;

  HWY_INLINE WideFloats get(int64_t y) const { return Load(wide_floats, first + y * wide); }
  HWY_INLINE void set(int64_t y, WideFloats value) const { Store(value, wide_floats, first + y * wide); }
};

// Four samples from each fourth row.
template <class D>
HWY_INLINE hn::Vec<D> quads_down(D tag, const float* first) {
  if constexpr (MaxLanes(D()) == 4) {
    return Load(tag, first);
  } else {
    const hn::Half<D> half;
    return Combine(tag, quads_down(half, first + MaxLanes(half) * wide), quads_down(half, first));
  }
}

// `wide` rows as lines. `split` asks for elements 2, 3, 0 and 1 of each four, which are transposed together.
struct TurnedRows {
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

// `bundles` is the first bundle of each chunk of a spectrum, at this slice.
HWY_NOINLINE HWY_FLATTEN inline void forward_wide_slice(Rows<float> rows, const Scaling<float>& scaling,
                                                        const BundleList& bundles, Prefetch& prefetch) {
  WidePlane plane;
  const WideFloats negligible = Set(wide_floats, scaling.negligible);
  const WideFloats down = Set(wide_floats, scaling.down);
  for (int y = 0; y < side; ++y) {
    if (y % width == 0) prefetch.portion();
    UNDULA_UNROLL
    for (int64_t i = strips - 1; i >= 0; --i) {
      const WideFloats sample = LoadU(wide_floats, rows[y] + i * wide);
      Store(IfThenZeroElse(Abs(sample) < negligible, sample) * down, wide_floats, plane.at[i][y]);
    }
  }
  // Not a constant, or the compiler unrolls all levels past the size of the instruction cache.
  const int count = bundles.count / abreast;
  const auto columns = [&](int i) HWY_ATTR { return StripColumns{plane.at[i][0]}; };
  wavelet_levels<Direction::forward>(count, columns, columns, prefetch);
  prefetch.portion<chunks>();
  const auto turned = [&](int i) HWY_ATTR { return TurnedRows{plane.at[0][i * wide], {}}; };
  const auto to = [&](int i) HWY_ATTR {
    return InBundles<across_bundles, float>{bundles.runs(bundles.to, i * abreast)};
  };
  wavelet_levels<Direction::forward>(count, turned, to, prefetch);
  prefetch.rest();
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
