// The separable block transforms, in the oracle's order. The axes within a slice are done while it is in the
// first-level cache. The last axis is done only for bundles that can hold a level other than zero.
#pragma once

#include "fast_cpu/line_gain.hpp"
#include "fast_cpu/wide_slice.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// Coefficient (a, b, r), as in core/ans/format.hpp, is bundle[a / width][b].at[r][a % width]. A bundle that
// is not live stands for zeros, whatever it holds.
struct Spectrum {
  Bundle bundle[chunks][side];
  uint32_t significant[chunks];  // bit b

  bool is_significant(int chunk, int b) const { return (significant[chunk] >> b & 1) != 0; }
  void clear_significant() { std::memset(significant, 0, sizeof significant); }
};

// Calls visit(chunk, b).
template <class Visit>
HWY_INLINE void for_each_significant(const Spectrum& spectrum, Visit visit) {
  for (int chunk = 0; chunk < chunks; ++chunk) {
    for (uint32_t rest = spectrum.significant[chunk]; rest != 0; rest &= rest - 1)
      visit(chunk, __builtin_ctz(rest));
  }
}

// The energy under which `axes` transforms leave every coefficient below `size`. The margin is far more than
// all rounding.
inline float energy_below(float size, Basis basis, int axes) {
  for (int axis = 0; axis < axes && basis != Basis::dct && basis != Basis::polynomial; ++axis)
    size /= wavelet_gain;
  return 0.99F * size * size;
}

// Transforms bundles in place along the last axis, in batches of equal length.
template <Direction Way>
class LastAxis {
 public:
  LastAxis(const BlockView& block, Basis basis) : block_(block), basis_(basis) {}

  HWY_INLINE void add(int chunk, int b, Bundle& bundle) {
    const int length = block_.line_length(chunk * width, b);
    if (batch_.count == BundleList::most || length != length_) finish();
    length_ = length;
    batch_.add(bundle.at[0], bundle.at[0]);
    const int last_lane = block_.rank == 1 ? block_.slice[b].rows - 1 - chunk * width : 0;
    if (last_lane > 0 && last_lane < width && block_.slice[b].last_columns < length) {
      finish_with_short_line(last_lane, block_.slice[b].last_columns, bundle);
    }
  }

  HWY_NOINLINE void finish() {
    Prefetch nothing;
    transform_lines<Way>(basis_, length_, batch_, nothing);
    batch_.count = 0;
  }

 private:
  // The last row of a rank 1 array is shorter than its neighbours.
  void finish_with_short_line(int lane, int length, Bundle& bundle) {
    Bundle shorter;
    short_lines(Way, basis_, length, bundle.at[0], width, shorter.at[0], width);
    finish();
    for (int r = 0; r < side; ++r) bundle.at[r][lane] = shorter.at[r][lane];
  }

  const BlockView& block_;
  Basis basis_;
  int length_ = side;
  BundleList batch_;
};

template <Direction Way>
HWY_INLINE void transform_columns(Basis basis, int length, Plane& plane, Prefetch& prefetch) {
  BundleList batch;
  for (Bundle& columns : plane.chunk) batch.add(columns.at[0], columns.at[0]);
  transform_lines<Way>(basis, length, batch, prefetch);
}

HWY_NOINLINE inline void forward_slice(const BlockView& block, Basis basis, int z, Plane& plane,
                                       Spectrum& spectrum, Prefetch& prefetch) {
  if (block.rank >= 2) transform_columns<Direction::forward>(basis, block.slice[z].rows, plane, prefetch);
  Plane turned;
  BundleList batch;
  // The finest rows are the first to be ready.
  for (int64_t chunk = chunks - 1; chunk >= 0; --chunk) {
    prefetch.portion();
    Bundle& rows = block.rank == 3 ? turned.chunk[chunk] : spectrum.bundle[chunk][z];
    UNDULA_UNROLL
    for (int x = 0; x < side; x += width) {
      transpose(plane.chunk[x / width].at[chunk * width], width, rows.at[x], width);
    }
    batch.add(rows.at[0], spectrum.bundle[chunk][0].at[z]);
  }
  if (block.rank == 3) {
    transform_lines<Direction::forward, within_bundle, across_bundles>(basis, block.slice[z].columns, batch,
                                                                       prefetch);
  }
  prefetch.rest();
}

// Sizes of coefficients, in working values.
struct Limits {
  float faint;    // smaller ones are of no account
  float largest;  // the block is declined unless all are surely smaller
};

HWY_NOINLINE inline bool forward_last_axis(const BlockView& block, Basis basis, Limits limits,
                                           Spectrum& spectrum) {
  const Floats faint = Set(floats, energy_below(limits.faint, basis, 1));
  const Floats largest = Set(floats, energy_below(limits.largest, basis, 1));
  LastAxis<Direction::forward> axis(block, basis);
  for (int chunk = 0; chunk < chunks; ++chunk) {
    for (int b = 0; b < (block.rank == 3 ? side : block.slices); ++b) {
      Bundle& bundle = spectrum.bundle[chunk][b];
      for (int z = block.slices; block.rank == 3 && z < side; ++z) Store(Zero(floats), floats, bundle.at[z]);
      const Floats energies = line_energies(bundle);
      if (AllTrue(floats, energies < faint)) continue;
      // A sample that is not finite ends here too.
      if (!AllTrue(floats, energies < largest)) return false;
      axis.add(chunk, b, bundle);
      spectrum.significant[chunk] |= 1U << b;
    }
  }
  axis.finish();
  return true;
}

// Most blocks that are not faint show it in their first slice.
template <class Sample>
bool is_faint(const BlockView& block, const Conversion<Sample>& conversion, float faint_energy) {
  float energy = 0;
  for (int z = 0; z < block.slices; ++z) {
    Plane plane;
    Prefetch prefetch = block.ahead_of(z);
    load_slice(block, z, conversion, plane, prefetch);
    Floats sums = Zero(floats);
    for (const Bundle& columns : plane.chunk) sums = sums + line_energies(columns);
    energy += GetLane(SumOfLanes(floats, sums));
    if (!(energy < faint_energy)) return false;
    prefetch.rest();
  }
  return true;
}

// False if the slice is not one for forward_wide_slice.
template <class Sample>
HWY_INLINE bool try_wide_slice(const BlockView& block, const Conversion<Sample>& conversion, Basis basis,
                               int z, Spectrum& spectrum, Prefetch& prefetch) {
  if constexpr (abreast > 1 && sizeof(Sample) == 4) {
    const bool wavelet = basis == Basis::padded_wavelet || basis == Basis::wavelet;
    if (!wavelet || block.rank < 3 || !block.slice[z].in_place || conversion.offset != 0 ||
        conversion.is_tiny())
      return false;
    BundleList bundles;
    for (auto& chunk : spectrum.bundle) bundles.add(nullptr, chunk[0].at[z]);
    forward_wide_slice(rows_in_place<float>(block.field, block.slice[z]), conversion.scaling, bundles,
                       prefetch);
    return true;
  }
  return false;
}

// Coefficients under `faint_steps` may come out as zeros. False if one may not be `representable`.
template <class Sample>
HWY_NOINLINE bool forward_transform(const BlockView& block, const Conversion<Sample>& conversion, Basis basis,
                                    float faint_steps, Spectrum& spectrum) {
  const Limits limits = {faint_steps * conversion.scaling.step, 0x1p30F * conversion.scaling.step};
  spectrum.clear_significant();
  if (is_faint(block, conversion, energy_below(limits.faint, basis, block.rank))) return true;
  for (int z = 0; z < block.slices; ++z) {
    Plane plane;
    Prefetch prefetch = block.ahead_of(z);
    if (try_wide_slice(block, conversion, basis, z, spectrum, prefetch)) continue;
    load_slice(block, z, conversion, plane, prefetch);
    forward_slice(block, basis, z, plane, spectrum, prefetch);
  }
  return forward_last_axis(block, basis, limits, spectrum);
}

// The first half of the inverse. `inverse_slice` then gives any slice.
HWY_NOINLINE inline void inverse_last_axis(const BlockView& block, Basis basis, Spectrum& spectrum) {
  LastAxis<Direction::inverse> axis(block, basis);
  for (int chunk = 0; chunk < chunks; ++chunk) {
    for (int b = 0; spectrum.significant[chunk] != 0 && b < (block.rank == 3 ? side : block.slices); ++b) {
      if (spectrum.is_significant(chunk, b)) {
        axis.add(chunk, b, spectrum.bundle[chunk][b]);
      } else if (block.rank == 3) {
        clear(spectrum.bundle[chunk][b]);
      }
    }
  }
  axis.finish();
}

// Rows `first` to `first + width` of the plane become the lines of `rows`, or zeros if that is null.
HWY_INLINE void set_rows(const Bundle* rows, int first, Plane& plane) {
  UNDULA_UNROLL
  for (int x = 0; x < side; x += width) {
    Bundle& columns = plane.chunk[x / width];
    if (rows != nullptr) {
      transpose(rows->at[x], width, columns.at[first], width);
    } else {
      UNDULA_UNROLL
      for (int y = 0; y < width; ++y) Store(Zero(floats), floats, columns.at[first + y]);
    }
  }
}

HWY_NOINLINE inline void inverse_slice(const BlockView& block, Basis basis, const Spectrum& spectrum, int z,
                                       Plane& plane, Prefetch& prefetch) {
  Plane turned;
  BundleList batch;
  const Bundle* rows[chunks] = {};
  for (int chunk = 0; chunk < chunks; ++chunk) {
    if (block.rank == 3 ? spectrum.significant[chunk] == 0 : !spectrum.is_significant(chunk, z)) continue;
    rows[chunk] = block.rank == 3 ? &turned.chunk[chunk] : &spectrum.bundle[chunk][z];
    batch.add(spectrum.bundle[chunk][0].at[z], turned.chunk[chunk].at[0]);
  }
  if (block.rank == 3) {
    transform_lines<Direction::inverse, across_bundles>(basis, block.slice[z].columns, batch, prefetch);
  }
  for (int chunk = 0; chunk < chunks; ++chunk) {
    prefetch.portion();
    if (block.rank < 3 || rows[chunk] == nullptr) prefetch.portion();
    set_rows(rows[chunk], chunk * width, plane);
  }
  if (block.rank >= 2 && batch.count > 0) {
    transform_columns<Direction::inverse>(basis, block.slice[z].rows, plane, prefetch);
  }
}

// Calls take(z, plane, prefetch) for each slice that the window touches. Overwrites the coefficients.
template <class Take>
HWY_INLINE void inverse_transform(const BlockView& block, Basis basis, Spectrum& spectrum, Take take) {
  inverse_last_axis(block, basis, spectrum);
  for (int z = 0; z < block.slices; ++z) {
    if (!block.slice[z].visible()) continue;
    Plane plane;
    Prefetch prefetch = block.ahead_of(z);
    inverse_slice(block, basis, spectrum, z, plane, prefetch);
    take(z, plane, prefetch);
    prefetch.rest();
  }
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
