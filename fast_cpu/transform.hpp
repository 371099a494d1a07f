// Stage: transform. It transforms a block along one axis after another. Twin: reference_cpu/transform.cpp.
//
// The axes within a slice are transformed while the slice is in the first-level cache. The last axis is
// transformed only for the bundles whose energy is large enough for a level other than zero.
#pragma once

#include "fast_cpu/line_gain.hpp"
#include "fast_cpu/missing.hpp"
#include "fast_cpu/wide_slice.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// A spectrum holds a block's coefficients. With the coordinates of core/ans/format.hpp, coefficient (a, b, r)
// is bundle[a / width][b].at[r][a % width]. A bundle that is not significant stands for zeros, whatever it
// holds.
struct Spectrum {
  Bundle bundle[chunks][side];
  uint32_t significant[chunks];  // Bit b of significant[chunk] belongs to bundle[chunk][b].
  uint32_t missing_slices;       // `forward_transform` sets bit z if slice z has a missing sample.

  bool is_significant(int chunk, int b) const { return (significant[chunk] >> b & 1) != 0; }
  void clear_significant() { std::memset(significant, 0, sizeof significant); }
};

// Calls visit(chunk, b) for each significant bundle.
template <class Visit>
HWY_INLINE void for_each_significant(const Spectrum& spectrum, Visit visit) {
  for (int chunk = 0; chunk < chunks; ++chunk) {
    for (uint32_t rest = spectrum.significant[chunk]; rest != 0; rest &= rest - 1)
      visit(chunk, __builtin_ctz(rest));
  }
}

// Returns an energy under which a transform along `axes` axes leaves every coefficient below `magnitude`. The
// margin of 1% is far more than all rounding errors.
inline float energy_below(float magnitude, Basis basis, int axes) {
  for (int axis = 0; axis < axes && basis != Basis::dct && basis != Basis::polynomial; ++axis)
    magnitude /= wavelet_gain;
  return 0.99F * magnitude * magnitude;
}

// This transforms bundles in place along the last axis. It collects those whose lines have the same length,
// and transforms them together.
template <Direction Way>
class LastAxis {
 public:
  LastAxis(const BlockView& block, Basis basis) : block_(block), basis_(basis) {}

  HWY_INLINE void add(int chunk, int b, Bundle& bundle) {
    const int length = block_.line_length(chunk * width, b);
    if (bundles_.count == BundleList::capacity || length != length_) finish();
    length_ = length;
    bundles_.add(bundle.at[0], bundle.at[0]);
    // In a rank 1 array, the slice's last row may be shorter than the other lines of its bundle.
    const int last_lane = block_.rank == 1 ? block_.slice[b].rows - 1 - chunk * width : 0;
    if (last_lane > 0 && last_lane < width && block_.slice[b].last_columns < length) {
      finish_with_short_line(last_lane, block_.slice[b].last_columns, bundle);
    }
  }

  HWY_NOINLINE void finish() {
    Prefetch nothing;
    transform_lines<Way>(basis_, length_, bundles_, nothing);
    bundles_.count = 0;
  }

 private:
  // Transforms the bundle a second time at the shorter length, and keeps one lane of that result.
  void finish_with_short_line(int lane, int length, Bundle& bundle) {
    Bundle shorter;
    short_lines(Way, basis_, length, bundle.at[0], width, shorter.at[0], width);
    finish();
    for (int r = 0; r < side; ++r) bundle.at[r][lane] = shorter.at[r][lane];
  }

  const BlockView& block_;
  Basis basis_;
  int length_ = side;
  BundleList bundles_;
};

template <Direction Way>
HWY_INLINE void transform_columns(Basis basis, int length, Plane& plane, Prefetch& prefetch) {
  BundleList bundles;
  for (Bundle& columns : plane.chunk) bundles.add(columns.at[0], columns.at[0]);
  transform_lines<Way>(basis, length, bundles, prefetch);
}

// Transforms slice z along all axes but the last, and puts it in the spectrum. `lacks_columns` says
// that some columns are missing as a whole.
HWY_NOINLINE inline void forward_slice(const BlockView& block, Basis basis, int z, Plane& plane,
                                       bool lacks_columns, Spectrum& spectrum, Prefetch& prefetch) {
  if (block.rank >= 2) transform_columns<Direction::forward>(basis, block.slice[z].rows, plane, prefetch);
  Plane transposed;
  BundleList bundles;
  // The wavelet stores its last rows first, so the transposition starts with those.
  for (int64_t chunk = chunks - 1; chunk >= 0; --chunk) {
    prefetch.portion();
    Bundle& rows = block.rank == 3 ? transposed.chunk[chunk] : spectrum.bundle[chunk][z];
    UNDULA_UNROLL
    for (int x = 0; x < side; x += width) {
      transpose(plane.chunk[x / width].at[chunk * width], width, rows.at[x], width);
    }
    bundles.add(rows.at[0], spectrum.bundle[chunk][0].at[z]);
  }
  if (block.rank == 3) {
    if (HWY_UNLIKELY(lacks_columns)) fill_missing(basis, block.slice[z].columns, transposed);
    transform_lines<Direction::forward, within_bundle, across_bundles>(basis, block.slice[z].columns, bundles,
                                                                       prefetch);
  }
  prefetch.finish();
}

// These are magnitudes of coefficients, in working values.
struct Limits {
  float zero_threshold;  // A smaller coefficient may be taken as zero.
  float largest;         // The block is declined unless all coefficients are surely smaller.
};

// Marks the significant bundles, and transforms them. Returns false to decline the block.
HWY_NOINLINE inline bool forward_last_axis(const BlockView& block, Basis basis, Limits limits,
                                           Spectrum& spectrum) {
  const Floats zero_energy = Set(floats, energy_below(limits.zero_threshold, basis, 1));
  const Floats largest = Set(floats, energy_below(limits.largest, basis, 1));
  LastAxis<Direction::forward> axis(block, basis);
  for (int chunk = 0; chunk < chunks; ++chunk) {
    for (int b = 0; b < (block.rank == 3 ? side : block.slices); ++b) {
      Bundle& bundle = spectrum.bundle[chunk][b];
      for (int z = block.slices; block.rank == 3 && z < side; ++z) Store(Zero(floats), floats, bundle.at[z]);
      Floats energies = line_energies(bundle);
      if (spectrum.missing_slices != 0 && !AllFalse(floats, IsNaN(energies))) {
        fill_last_axis(block, basis, chunk, b, bundle);
        energies = line_energies(bundle);
      }
      if (AllTrue(floats, energies < zero_energy)) continue;
      if (!AllTrue(floats, energies < largest)) return false;
      axis.add(chunk, b, bundle);
      spectrum.significant[chunk] |= 1U << b;
    }
  }
  axis.finish();
  return true;
}

// Returns true if the block's energy is under `zero_energy`. Most other blocks show it in their first slice.
template <class Sample>
bool is_all_zero(const BlockView& block, const Conversion<Sample>& conversion, Basis basis, float zero_energy,
                 uint32_t& missing_slices) {
  float energy = 0;
  for (int z = 0; z < block.slices; ++z) {
    Plane plane;
    Prefetch prefetch = block.ahead_of(z);
    energy += load_slice(block, z, conversion, basis, plane, prefetch, missing_slices);
    if (!(energy < zero_energy)) return false;
    prefetch.finish();
  }
  return true;
}

// Returns false, and does nothing, if `forward_wide_slice` cannot take the slice.
template <class Sample>
HWY_INLINE bool try_wide_slice(const BlockView& block, const Conversion<Sample>& conversion, Basis basis,
                               int z, Spectrum& spectrum, Prefetch& prefetch) {
  if constexpr (wide_factor > 1 && sizeof(Sample) == 4) {
    const bool wavelet = basis == Basis::padded_wavelet || basis == Basis::wavelet;
    if (!wavelet || block.rank < 3 || !block.slice[z].in_place || conversion.offset != 0 ||
        conversion.is_tiny())
      return false;
    BundleList bundles;
    for (auto& chunk : spectrum.bundle) bundles.add(nullptr, chunk[0].at[z]);
    return forward_wide_slice(rows_in_place<float>(block.field, block.slice[z]), conversion.scaling, bundles,
                              prefetch);
  }
  return false;
}

// A coefficient of fewer steps than `zero_steps` may come out as zero. Returns false to decline the block, if
// a coefficient might reach `most_steps`. Under the default, all of them are `representable`.
template <class Sample>
HWY_NOINLINE bool forward_transform(const BlockView& block, const Conversion<Sample>& conversion, Basis basis,
                                    float zero_steps, Spectrum& spectrum, float most_steps = 0x1p30F) {
  const Limits limits = {zero_steps * conversion.scaling.step, most_steps * conversion.scaling.step};
  spectrum.clear_significant();
  spectrum.missing_slices = 0;
  const float zero_energy = energy_below(limits.zero_threshold, basis, block.rank);
  if (is_all_zero(block, conversion, basis, zero_energy, spectrum.missing_slices)) return true;
  for (int z = 0; z < block.slices; ++z) {
    Plane plane;
    Prefetch prefetch = block.ahead_of(z);
    if (try_wide_slice(block, conversion, basis, z, spectrum, prefetch)) continue;
    const float energy = load_slice(block, z, conversion, basis, plane, prefetch, spectrum.missing_slices);
    if (__builtin_isinf(energy)) return false;
    forward_slice(block, basis, z, plane, __builtin_isnan(energy), spectrum, prefetch);
  }
  return forward_last_axis(block, basis, limits, spectrum);
}

// This is the first half of the inverse transform. After it, `inverse_slice` can produce any slice.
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

// Sets the `width` rows of the plane from `first` on to the lines of `rows`, or to zeros if that is null.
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
  Plane transposed;
  BundleList bundles;
  // A chunk of rows that is all zero stays null here, and is not transformed.
  const Bundle* rows[chunks] = {};
  for (int chunk = 0; chunk < chunks; ++chunk) {
    if (block.rank == 3 ? spectrum.significant[chunk] == 0 : !spectrum.is_significant(chunk, z)) continue;
    rows[chunk] = block.rank == 3 ? &transposed.chunk[chunk] : &spectrum.bundle[chunk][z];
    bundles.add(spectrum.bundle[chunk][0].at[z], transposed.chunk[chunk].at[0]);
  }
  if (block.rank == 3) {
    transform_lines<Direction::inverse, across_bundles>(basis, block.slice[z].columns, bundles, prefetch);
  }
  for (int chunk = 0; chunk < chunks; ++chunk) {
    prefetch.portion();
    // This makes up for the portion that `transform_lines` would have prefetched.
    if (block.rank < 3 || rows[chunk] == nullptr) prefetch.portion();
    set_rows(rows[chunk], chunk * width, plane);
  }
  if (block.rank >= 2 && bundles.count > 0) {
    transform_columns<Direction::inverse>(basis, block.slice[z].rows, plane, prefetch);
  }
}

// Calls consume(z, plane, prefetch) for each slice that the window touches. It overwrites the spectrum.
template <class Consume>
HWY_INLINE void inverse_transform(const BlockView& block, Basis basis, Spectrum& spectrum, Consume consume) {
  inverse_last_axis(block, basis, spectrum);
  for (int z = 0; z < block.slices; ++z) {
    if (!block.slice[z].visible()) continue;
    Plane plane;
    Prefetch prefetch = block.ahead_of(z);
    inverse_slice(block, basis, spectrum, z, plane, prefetch);
    consume(z, plane, prefetch);
    prefetch.finish();
  }
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
