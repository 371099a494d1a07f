#include "reference_cpu/lapped/lines.hpp"

#include <algorithm>

#include "core/transforms/matrices.hpp"

namespace undula::reference {
namespace {

constexpr Rotations rotations = Rotations::all();

bool is_last(int64_t tile, int64_t extent) { return side * (tile + 1) >= extent; }

}  // namespace

Fold fold_at(int64_t i, int64_t extent) {
  const int64_t tile_after_face = (i + max_overlap) / side;
  const int64_t face = side * tile_after_face;
  const int overlap = overlap_before(tile_after_face, extent);
  const auto k = int(i >= face ? i - face : face - 1 - i);
  return {k < overlap, i >= face, 2 * face - 1 - i, rotations.at[overlap][k]};
}

void forward_tile(Line& line, int64_t tile, int64_t extent) {
  if (!is_last(tile, extent)) return Dct<ScalarLanes>::fourth(line);
  forward_line(line, clamp_to_side(extent - side * tile), Basis::dct);
}

void inverse_tile(Line& line, int64_t tile, int64_t extent) {
  const int length = clamp_to_side(extent - side * tile);
  if (!is_last(tile, extent)) return Dct<ScalarLanes>::fourth(line);
  if (length == side) return Dct<ScalarLanes>::inverse(line);
  Line sums = {};
  for (int k = 0; k < length; ++k) {
    const float* row = matrices().dct.by_coefficient[LineMatrices::first_row(length) + k];
    for (int j = 0; j < length; ++j) sums[j] = fma(line[k], row[j], sums[j]);
  }
  std::copy_n(sums, side, line);
}

}  // namespace undula::reference
