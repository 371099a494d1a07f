// Stage: lapped transform, for the lines that threads hold in registers. Twin:
// reference_cpu/lapped/lines.hpp.
#pragma once

#include "core/transforms/basis.hpp"
#include "core/transforms/lapped.hpp"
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
UNDULA_DEVICE void fold_face(Line& line, int overlap) {
  if (wave_any(overlap != max_overlap))
    return rotate_at_face<Way>(line, [&](int k) { return load_constant(&rotation_table.at[overlap][k]); });
  rotate_at_face<Way>(line, [](int k) {
    constexpr FullOverlap full = FullOverlap::all();
    return full.at[k];
  });
}

// Tiles and the runs of 32 elements around faces overlap by halves. A thread that marches along an axis turns
// a sequence of the one into that of the other: it keeps the second half of each line, and puts it before the
// next.
struct CarriedHalf {
  float values[max_overlap] = {};

  UNDULA_DEVICE void shift_into(Line& line) {
    UNDULA_UNROLL
    for (int i = 0; i < max_overlap; ++i) {
      const float next = line[max_overlap + i];
      line[max_overlap + i] = line[i];
      line[i] = values[i];
      values[i] = next;
    }
  }
};

// Multiplies a line with the `length` rows of a matrix. Registers take no variable index, so the products
// enter at the front of the result, the last ones first, and push the others back.
UNDULA_DEVICE void multiply_by_rows(const Line& line, const float (*rows)[side], int length, Line& result) {
  clear(result);
  UNDULA_KEEP_LOOP
  for (int first = (length - 1) & ~1; first >= 0; first -= 2) {
    float sums[2][1] = {};
    multiply(line, length, rows + first, sums);
    UNDULA_UNROLL
    for (int i = side - 1; i >= 2; --i) result[i] = result[i - 2];
    result[0] = sums[0][0];
    result[1] = first + 1 < length ? sums[1][0] : 0;
  }
}

// The DCT-II of an axis's last tile, or its inverse.
template <Direction Way>
UNDULA_DEVICE void transform_last_tile(const Line& line, int length, const LineMatrices& matrix,
                                       Line& result) {
  constexpr bool forward = Way == Direction::forward;
  if (length < side) {
    const auto* rows = forward ? matrix.by_coefficient : matrix.by_sample;
    return multiply_by_rows(line, rows + LineMatrices::first_row(length), length, result);
  }
  gather(result, [&](int i) { return line[i]; });
  forward ? Dct<ScalarLanes>::forward(result) : Dct<ScalarLanes>::inverse(result);
}

// Takes the folded elements of a tile to its coefficients, or back. The lanes may hold different tiles of the
// axis.
template <Direction Way>
UNDULA_DEVICE void transform_tile(Line& line, int64_t tile, int64_t extent, const LineMatrices& matrix) {
  const bool is_last = tile == (extent - 1) >> 5;
  if (!wave_any(is_last)) return Dct<ScalarLanes>::fourth(line);
  Line as_last;
  transform_last_tile<Way>(line, int((extent - 1) & (side - 1)) + 1, matrix, as_last);
  if (wave_any(!is_last)) Dct<ScalarLanes>::fourth(line);
  gather(line, [&](int i) { return is_last ? as_last[i] : line[i]; });
}

}  // namespace undula::gpu
