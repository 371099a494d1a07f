// Block load and store. A group has a thread per line; thread 32 z + x owns the column of samples along y.
#pragma once

#include "core/geometry.hpp"
#include "gpu/platform/device.hpp"

namespace undula::gpu {

UNDULA_DEVICE int major_index() { return thread_index() / side; }
UNDULA_DEVICE int minor_index() { return thread_index() % side; }

template <class Sample>
struct ColumnView {
  Sample* start;  // of row 0, which may lie outside the window
  int64_t stride;
  int first, last;

  UNDULA_DEVICE Sample& operator[](int y) const { return start[y * stride]; }
  UNDULA_DEVICE bool holds(int y) const { return y >= first && y < last; }
  UNDULA_DEVICE bool is_whole() const { return first == 0 && last == side; }
};

template <class Sample>
UNDULA_DEVICE ColumnView<Sample> view_column(const Field& field, Place place, int z, int x) {
  const Column column = column_of(field, item_start(field, place.item), slice_of(field.grid, place, z), x);
  // As integers: the address of a column outside the window need not point into any array.
  const uintptr_t start = reinterpret_cast<uintptr_t>(field.data) + uint64_t(column.offset) * sizeof(Sample);
  return {reinterpret_cast<Sample*>(start), column.stride, column.first, column.last};
}

// The lengths of a thread's three lines. A line that the block lacks is all zeros, and counts as long as its
// neighbours so that the wave stays together.
struct LineLengths {
  int y, x, z;
  int cells;  // the true length of the last line
  bool ragged;
};

UNDULA_DEVICE int or_full(int length) { return length == 0 ? side : length; }

UNDULA_DEVICE LineLengths line_lengths(const Grid& grid, Place place) {
  if (grid.rank == 3) {
    const Slice slice = slice_of(grid, place, 0);
    const int slices = clamp_to_side(grid.extent.z - slice.origin.z);
    const int cells = major_index() < slice.rows && minor_index() < slice.columns ? slices : 0;
    return {slice.rows, slice.columns, slices, cells, slices * slice.rows * slice.columns < block_samples};
  }
  if (is_full(grid, place)) return {side, side, side, side, false};
  const int rows = grid.rank == 2 ? slice_of(grid, place, major_index()).rows : side;
  const int cells = slice_of(grid, place, minor_index()).row_length(major_index());
  return {or_full(rows), or_full(cells), side, cells, true};
}

template <class Sample>
struct Site {
  ColumnView<Sample> column;
  LineLengths lengths;
};

// Most blocks lie inside the window of a plain volume, where few of the general tests are needed.
template <class Sample>
UNDULA_DEVICE Site<Sample> locate(const Field& field, uint32_t block) {
  if (field.grid.rank == 3 && field.grid.batch_axes == 0) {
    const Triple origin = tile_origin(field.grid, block);
    const Triple at = {origin.z - field.begin.z, origin.y - field.begin.y, origin.x - field.begin.x};
    const int64_t margins = at.z | at.y | at.x | (field.end.z - origin.z - side) |
                            (field.end.y - origin.y - side) | (field.end.x - origin.x - side);
    if (margins >= 0) {
      const int64_t offset = (at.z + major_index()) * field.stride.z + at.y * field.stride.y +
                             (at.x + minor_index()) * field.stride.x;
      return {{static_cast<Sample*>(field.data) + offset, field.stride.y, 0, side},
              {side, side, side, side, false}};
    }
  }
  const Place place = place_of(field.grid, block);
  return {view_column<Sample>(field, place, major_index(), minor_index()), line_lengths(field.grid, place)};
}

// Asks for a block of a whole array to be brought into the cache, a row per thread.
template <class Sample>
UNDULA_DEVICE void prefetch_block(const Field& field, uint32_t block) {
  const Place place = place_of(field.grid, block);
  const Slice slice = slice_of(field.grid, place, major_index());
  const int64_t row_stride = field.grid.rank == 1 ? side * field.stride.x : field.stride.y;
  if (minor_index() >= slice.rows) return;
  const Sample* row = static_cast<const Sample*>(field.data) + item_start(field, place.item).offset +
                      slice.origin.z * field.stride.z + slice.origin.y * field.stride.y +
                      slice.origin.x * field.stride.x + minor_index() * row_stride;
  prefetch(row);
  prefetch(row + (slice.row_length(minor_index()) - 1) * field.stride.x);
}

// value(y) is called with constants, so it may index registers.
template <class Sample, class Value>
UNDULA_DEVICE void store_column(const ColumnView<Sample>& column, Value value) {
  if (column.is_whole()) {
    UNDULA_UNROLL
    for (int y = 0; y < side; ++y) store_streaming(&column[y], value(y));
  } else if (column.first < column.last) {
    UNDULA_UNROLL
    for (int y = 0; y < side; ++y) {
      if (column.holds(y)) store_streaming(&column[y], value(y));
    }
  }
}

// Where the column at (z, x) lies in the body of a raw block, in samples.
struct RawColumn {
  int start, stride;
};

UNDULA_DEVICE RawColumn raw_column(const Grid& grid, Place place, int z, int x) {
  return {samples_before(grid, place, z) + x, slice_of(grid, place, z).columns};
}

}  // namespace undula::gpu
