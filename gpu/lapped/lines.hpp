// Stage: lapped transform, for the lines that threads hold in registers.
// Twin: reference_cpu/lapped/lines.hpp.
#pragma once

#include "core/transforms/basis.hpp"
#include "core/transforms/lapped.hpp"
#include "gpu/packed_transforms.hpp"
#include "gpu/short_lines.hpp"

namespace undula::gpu {

UNDULA_DEVICE_TABLE Rotations rotation_table = Rotations::all();

// How one element is folded with its mirror image, or unfolded. Outside any overlap, it is its own mirror
// image, and the rotation leaves it as it is.
struct ElementFold {
  int to_mirror;      // the distance to the mirror image
  Rotation rotation;  // `mix` has the sign for this side of the face

  template <Direction Way>
  UNDULA_DEVICE static ElementFold at(int64_t i, int64_t extent) {
    const int64_t tile_after_face = (i + max_overlap) >> 5;
    const int past_face = int(i - side * tile_after_face);
    const int k = past_face >= 0 ? past_face : -1 - past_face;
    const int overlap = overlap_before(tile_after_face, extent);
    const Rotation rotation = load_constant(&rotation_table.at[overlap][k]);
    const bool adds = (past_face >= 0) == (Way == Direction::forward);
    return {k < overlap ? -1 - 2 * past_face : 0, {rotation.keep, adds ? rotation.mix : -rotation.mix}};
  }

  UNDULA_DEVICE float operator()(float own, float mirror) const {
    return Folding<ScalarLanes>::fold_after(own, mirror, rotation);
  }
};

// Folds or unfolds the 32 elements around a face, which lies in their middle.
template <Direction Way, class RotationAt>
UNDULA_DEVICE void rotate_at_face(Line& line, RotationAt rotation_at) {
  using Folds = Folding<ScalarLanes>;
  UNDULA_UNROLL
  for (int k = 0; k < max_overlap; ++k) {
    const Rotation rotation = rotation_at(k);
    const float before = line[max_overlap - 1 - k];
    const float after = line[max_overlap + k];
    constexpr bool folds = Way == Direction::forward;
    line[max_overlap - 1 - k] =
        folds ? Folds::fold_before(before, after, rotation) : Folds::unfold_before(before, after, rotation);
    line[max_overlap + k] =
        folds ? Folds::fold_after(after, before, rotation) : Folds::unfold_after(after, before, rotation);
  }
}

// The rotations of the full overlap, which go into the instructions as constants.
struct FullOverlap {
  Rotation at[max_overlap];

  UNDULA_SHARED static constexpr FullOverlap all() {
    FullOverlap table = {};
    for (int k = 0; k < max_overlap; ++k) table.at[k] = rotation_at(max_overlap, k);
    return table;
  }
};

template <Direction Way>
UNDULA_DEVICE void fold_inner_face(Line& line) {
  rotate_at_face<Way>(line, [](int k) {
    constexpr FullOverlap full = FullOverlap::all();
    return full.at[k];
  });
}

template <Direction Way>
UNDULA_DEVICE void fold_face(Line& line, int overlap) {
  if (overlap == max_overlap) return fold_inner_face<Way>(line);
  if (overlap > 0)
    rotate_at_face<Way>(line, [&](int k) { return load_constant(&rotation_table.at[overlap][k]); });
}

// Tiles and the runs of 32 elements around faces overlap by halves. This turns two successive ones of either
// kind into the one of the other kind that lies between them.
UNDULA_DEVICE void join_halves(const Line& earlier, Line& line) {
  UNDULA_UNROLL
  for (int i = 0; i < max_overlap; ++i) {
    line[max_overlap + i] = line[i];
    line[i] = earlier[max_overlap + i];
  }
}

UNDULA_DEVICE bool is_last_tile(int64_t tile, int64_t extent) { return tile == (extent - 1) >> 5; }
UNDULA_DEVICE bool is_short_tile(int64_t tile, int64_t extent) {
  return tile == extent >> 5 && (extent & (side - 1)) != 0;
}

// Takes the folded elements of a tile to its coefficients, or back. The last tile of an axis takes the
// DCT-II, and every other takes the DCT-IV, which is its own inverse. The lanes may hold different tiles of
// the axis. A short tile is left as it is.
template <Direction Way>
UNDULA_DEVICE void transform_full_tile(Line& line, int64_t tile, int64_t extent) {
  if (!is_last_tile(tile, extent)) return LineDct::fourth(line);
  if ((extent & (side - 1)) == 0) Way == Direction::forward ? LineDct::forward(line) : LineDct::inverse(line);
}

template <Direction Way>
UNDULA_DEVICE auto matrix_rows(const LineMatrices& matrix, int length) {
  return (Way == Direction::forward ? matrix.by_coefficient : matrix.by_sample) +
         LineMatrices::first_row(length);
}

// The same for any tile. A short one passes through `spare`, which no other tile touches.
template <Direction Way, int Stride>
UNDULA_DEVICE void transform_tile(Line& line, int64_t tile, int64_t extent, const LineMatrices& matrix,
                                  LdsLine<Stride> spare) {
  const int length = int(extent & (side - 1));
  if (!is_last_tile(tile, extent) || length == 0) return transform_full_tile<Way>(line, tile, extent);
  multiply_by_rows(spare, matrix_rows<Way>(matrix, length), length, line);
  gather(line, [&](int i) { return i < length ? spare(i) : 0; });
}

}  // namespace undula::gpu
