// Stage: slices of the lapped transform, in an array of rank 1. Twin: reference_cpu/lapped/slices.cpp.
//
// A spectrum's 32 rows are 32 neighbouring tiles of the transform. They are folded where they lie, one after
// another, and then transposed, so that a vector holds the same element of several.
#pragma once

#include "fast_cpu/lapped/rows.hpp"
#include "fast_cpu/lapped/spectra.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// Folds or unfolds `count` faces. The values start 16 before the first of them.
template <Direction Way>
HWY_INLINE void rotate_faces(RowValues& values, int64_t first_face, int count, int64_t extent) {
  const hn::FixedTag<float, 1> single;
  for (int i = 0; i < count; ++i) {
    float* const face = values.at + max_overlap + side * i;
    const Rotation* const rotation = rotations_before(first_face + i, extent);
    for (int k = 0; k < max_overlap; ++k) {
      auto before = Load(single, face - 1 - k);
      auto after = Load(single, face + k);
      rotate_pair<Way>(before, after, rotation[k]);
      Store(before, single, face - 1 - k);
      Store(after, single, face + k);
    }
  }
}

// Transforms lines whose lanes are the tiles from `first_tile` on. Those past the array's end must be zero.
template <Direction Way>
HWY_INLINE void transform_neighbours(WideLines& lines, int64_t first_tile, int64_t extent) {
  const int64_t last_lane = (extent - 1) / side - first_tile;
  if (last_lane < 0) return;
  if (last_lane >= wide) return transform_tile<Way>(lines, first_tile, extent);
  // The array's last tile has a transform of its own, of which one lane is kept.
  WideLines last = lines;
  transform_tile<Way>(last, first_tile + last_lane, extent);
  transform_tile<Way>(lines, first_tile, extent);
  for (int i = 0; i < side; ++i) lines.at[i][last_lane] = last.at[i][last_lane];
}

// Returns `SliceFlags`.
template <class Sample>
uint32_t forward_one_axis(const Field& field, lapped::Working<Sample> working, lapped::SliceTask task,
                          const lapped::Spectra& spectra) {
  SliceRows<Sample> samples(field, task, working.scaling);
  for (int64_t row = task.rows.first; row < task.rows.end; ++row) {
    RowValues values;
    samples.load(0, block_lines * row - max_overlap, max_row_length, values);
    rotate_faces<Direction::forward>(values, side * row, side + 1, field.grid.extent.x);
    const Stack stack(spectra, task.item, row, 0);
    stack.mask(0) = 0;
    for (int first = 0; first < side; first += wide) {
      WideLines lines;
      for (int lane = 0; lane < wide; lane += width) {
        for (int x = 0; x < side; x += width)
          transpose(&values.at[max_overlap + side * (first + lane) + x], side, &lines.at[x][lane], wide);
      }
      transform_neighbours<Direction::forward>(lines, side * row + first, field.grid.extent.x);
      stack.mask(0) |= store_patches(lines, first, working.threshold, stack, 0);
    }
  }
  return samples.flags();
}

// `part` is the part of the window that lies in the task's rows.
template <class Sample>
void inverse_one_axis(const Field& part, double step, lapped::SliceTask task,
                      const lapped::Spectra& spectra) {
  SliceRows<Sample> samples(part, task, Scaling<Sample>::of(step));
  const int64_t extent = part.grid.extent.x;
  RowValues values = {};
  const int64_t last_row = nearest_face(part.end.x - 1) / side;
  for (int64_t row = max<int64_t>(nearest_face(part.begin.x) - 1, 0) / side; row <= last_row; ++row) {
    // The last 16 values of a spectrum wait for the face at the start of the next.
    std::copy_n(values.at + block_lines, max_overlap, values.at);
    for (int first = 0; first < side; first += wide) {
      WideLines lines;
      if (spectra.rows.holds(row) &&
          load_patches({spectra, task.item, row, 0}, Unfolding::of(0, 1), first, lines)) {
        transform_neighbours<Direction::inverse>(lines, side * row + first, extent);
      } else {
        lines.clear();
      }
      for (int lane = 0; lane < wide; lane += width) {
        for (int x = 0; x < side; x += width)
          transpose(&lines.at[x][lane], wide, &values.at[max_overlap + side * (first + lane) + x], side);
      }
    }
    rotate_faces<Direction::inverse>(values, side * row, side, extent);
    samples.store(0, block_lines * row - max_overlap, block_lines, values);
  }
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
