// Stage: transform, for a block with missing samples. Those are NaN among the working values, and are filled
// in just before each axis is transformed. Twin: `fill_missing` in reference_cpu/transform.cpp.
#pragma once

#include "core/transforms/basis.hpp"
#include "fast_cpu/samples.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

HWY_INLINE Floats all_missing() { return Set(floats, std::numeric_limits<float>::quiet_NaN()); }
HWY_INLINE Floats known_or(Floats value, Floats otherwise) {
  return IfThenElse(IsNaN(value), otherwise, value);
}

// This is the `Extrapolator` of core/transforms/extrapolation.hpp, with a lane for each line.
class LaneExtrapolator {
 public:
  HWY_INLINE explicit LaneExtrapolator(Basis basis)
      : parabolic_(basis == Basis::polynomial), last_(all_missing()), second_(last_), third_(last_) {}

  HWY_INLINE Floats operator()(Floats value) {
    const Floats continued =
        parabolic_ ? known_or(MulAdd(Set(floats, 3), last_ - second_, third_), last_) : last_;
    third_ = second_;
    second_ = last_;
    return last_ = known_or(value, continued);
  }

 private:
  bool parabolic_;
  Floats last_, second_, third_;
};

// Fills in the lines of a bundle, each of which has its own length. A line that is missing as a whole stays
// so.
HWY_NOINLINE inline void fill_missing(Basis basis, Ints lengths, Bundle& bundle) {
  const auto within = [&](int i) HWY_ATTR { return RebindMask(floats, Set(ints, i) < lengths); };
  Bundle filled;
  LaneExtrapolator forward(basis);
  for (int i = 0; i < side; ++i)
    Store(forward(IfThenElse(within(i), Load(floats, bundle.at[i]), all_missing())), floats, filled.at[i]);
  LaneExtrapolator backward(basis);
  for (int i = side - 1; i >= 0; --i)
    Store(IfThenElse(within(i), backward(Load(floats, filled.at[i])), Load(floats, bundle.at[i])), floats,
          bundle.at[i]);
}

// Fills in those bundles of a plane that have a missing value.
HWY_INLINE void fill_missing(Basis basis, int length, Plane& plane) {
  for (Bundle& lines : plane.chunk) {
    if (!AllFalse(floats, IsNaN(line_energies(lines)))) fill_missing(basis, Set(ints, length), lines);
  }
}

// Fills in a bundle along the last axis. What is missing after that counts as zero.
HWY_INLINE void fill_last_axis(const BlockView& block, Basis basis, int chunk, int b, Bundle& bundle) {
  alignas(64) int32_t lengths[width];
  for (int lane = 0; lane < width; ++lane) lengths[lane] = block.line_length(chunk * width + lane, b);
  fill_missing(basis, Load(ints, lengths), bundle);
  for (float* values : bundle.at) Store(known_or(Load(floats, values), Zero(floats)), floats, values);
}

// Loads a slice whose energy is not finite again, this time with NaN for an infinite sample too. An infinite
// value then means that a finite sample is too large.
template <class Sample>
HWY_NOINLINE void load_with_missing(Rows<Sample> rows, const Conversion<Sample>& conversion, Plane& plane) {
  const Tag<Sample> tag;
  Tile<Sample> tile;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; x += lanes_in<Sample>) {
      const auto sample = LoadU(tag, rows[y] + x);
      Store(IfThenElse(are_finite(sample), sample, Set(tag, std::numeric_limits<Sample>::quiet_NaN())), tag,
            &tile.at[y][x]);
    }
  }
  Prefetch nothing;
  load_values(tile.rows(), conversion, plane, nothing);
}

// Returns the sum of the squares of the plane's values. With `Known`, the missing ones are left out.
template <bool Known = false>
HWY_INLINE float plane_energy(const Plane& plane) {
  Floats sums[chunks];
  for (Floats& sum : sums) sum = Zero(floats);
  for (int y = 0; y < side; ++y) {
    UNDULA_UNROLL
    for (int chunk = 0; chunk < chunks; ++chunk) {
      const Floats loaded = Load(floats, plane.chunk[chunk].at[y]);
      const Floats value = Known ? known_or(loaded, Zero(floats)) : loaded;
      sums[chunk] = MulAdd(value, value, sums[chunk]);
    }
  }
  for (int chunk = 1; chunk < chunks; ++chunk) sums[0] = sums[0] + sums[chunk];
  return GetLane(SumOfLanes(floats, sums[0]));
}

// Loads slice z, and fills it in along y. If it has a missing sample, this sets bit z of `missing_slices`.
//
// Returns the energy of the values. That is NaN if some are still missing, and infinite if the block must be
// declined: because a transform might overflow, or because the published coders fill nothing in.
template <class Sample>
HWY_INLINE float load_slice(const BlockView& block, int z, const Conversion<Sample>& conversion, Basis basis,
                            Plane& plane, Prefetch& prefetch, uint32_t& missing_slices) {
  constexpr float declined = std::numeric_limits<float>::infinity();
  Tile<Sample> tile;
  const Rows<Sample> rows = read_slice(block.field, block.slice[z], conversion.offset, tile);
  const float energy = load_values(rows, conversion, plane, prefetch);
  if (HWY_LIKELY(energy < declined)) return energy;
  load_with_missing(rows, conversion, plane);
  if (plane_energy<true>(plane) == declined || !__builtin_isnan(plane_energy(plane))) return declined;
  missing_slices |= 1U << z;
  if (basis == Basis::padded_wavelet) return declined;
  if (block.rank >= 2) fill_missing(basis, block.slice[z].rows, plane);
  return plane_energy(plane);
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
