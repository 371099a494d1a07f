// Where a thread's samples lie in the caller's memory, and how it loads and stores them.
// Twin: reference_cpu/block_io.cpp.
//
// A workgroup has one thread for each line of a block. Thread 32 z + x owns the column of samples along y.
#pragma once

#include "core/geometry.hpp"
#include "gpu/platform/device.hpp"

namespace undula::gpu {

// The two halves of a thread's number, 32 major + minor. Without the optimization barrier, whatever follows
// from them is computed before the loop over blocks, and takes the registers that the lines need.
UNDULA_DEVICE int major_index() { return opaque(thread_index()) >> 5 & (side - 1); }
UNDULA_DEVICE int minor_index() { return opaque(thread_index()) & (side - 1); }

// Whether a stride, which counts samples, is so small that its length in bytes fits a signed 32-bit number.
UNDULA_SHARED bool is_narrow(int64_t stride) { return uint64_t(stride + (1 << 26)) < 1 << 27; }

template <class Sample>
struct ColumnView {
  Sample* start;  // of row 0, which may lie outside the window
  int64_t stride;
  int first, last;
  bool known_whole = false;

  UNDULA_DEVICE Sample& operator[](int y) const { return start[y * stride]; }
  UNDULA_DEVICE bool holds(int y) const { return y >= first && y < last; }
  // A whole column has all 32 rows, so close together that an address is one 32-bit multiply-add.
  UNDULA_DEVICE bool is_whole() const {
    return known_whole || (first == 0 && last == side && is_narrow(stride));
  }

  // Returns a function that gives the address of row y of a whole column. The pitch is opaque, or the
  // compiler would keep all 32 offsets in registers from block to block.
  UNDULA_DEVICE auto whole_rows() const {
    return [bytes = reinterpret_cast<char*>(start),
            pitch = opaque(int32_t(stride) * int32_t(sizeof(Sample)))](int y) {
      return reinterpret_cast<Sample*>(bytes + int64_t(pitch) * y);
    };
  }
};

template <class Sample>
UNDULA_DEVICE ColumnView<Sample> view_column(const Field& field, Place place, int z, int x) {
  const Column column = column_of(field, item_start(field, place.item), slice_of(field.grid, place, z), x);
  return {static_cast<Sample*>(field.data) + column.offset, column.stride, column.first, column.last};
}

// The lengths of a thread's three lines. A line that the block lacks is all zeros, and counts as long as its
// neighbours so that the wave stays together.
struct LineLengths {
  int y, x, z;
  int cells;     // the true length of the line that is transformed last, which may be 0
  bool partial;  // whether the block lacks any sample

  UNDULA_DEVICE static LineLengths full() {
    return {.y = side, .x = side, .z = side, .cells = side, .partial = false};
  }
};

UNDULA_DEVICE int or_full(int length) { return length == 0 ? side : length; }

UNDULA_DEVICE LineLengths line_lengths(const Grid& grid, Place place) {
  if (grid.rank == 3) {
    const Slice slice = slice_of(grid, place, 0);
    const int slices = clamp_to_side(grid.extent.z - slice.origin.z);
    const int cells = major_index() < slice.rows && minor_index() < slice.columns ? slices : 0;
    const bool partial = slices * slice.rows * slice.columns < block_samples;
    return {.y = slice.rows, .x = slice.columns, .z = slices, .cells = cells, .partial = partial};
  }
  if (is_full(grid, place)) return LineLengths::full();
  const int rows = grid.rank == 2 ? slice_of(grid, place, major_index()).rows : side;
  const int cells = slice_of(grid, place, minor_index()).row_length(major_index());
  return {.y = or_full(rows), .x = or_full(cells), .z = side, .cells = cells, .partial = true};
}

// What one thread knows of its block.
template <class Sample>
struct ThreadView {
  ColumnView<Sample> column;
  LineLengths lengths;
};

template <class Sample>
UNDULA_DEVICE ThreadView<Sample> view_block(const Field& field, uint32_t block) {
  const Place place = place_of(field.grid, block);
  return {view_column<Sample>(field, place, major_index(), minor_index()), line_lengths(field.grid, place)};
}

// Calls take(y, sample) for the 32 rows of a column, with y a constant so that it may index registers.
// `absent` stands for the rows past the edge. Loads go out `Bytes` at a time before any is waited for.
template <bool Streaming, int Bytes = 128, class Sample, class Take>
UNDULA_DEVICE void load_column(const ColumnView<Sample>& column, Sample absent, Take take) {
  constexpr int at_once = Bytes / sizeof(Sample);
  const auto load = [](const Sample* at) { return Streaming ? load_streaming(at) : load_constant(at); };
  UNDULA_UNROLL
  for (int first = 0; first < side; first += at_once) {
    Sample samples[at_once];
    if (column.is_whole()) {
      const auto row = column.whole_rows();
      UNDULA_UNROLL
      for (int i = 0; i < at_once; ++i) samples[i] = load(row(first + i));
    } else {
      const int64_t stride = opaque(column.stride);
      const Sample* at = column.start + first * stride;
      UNDULA_UNROLL
      for (int i = 0; i < at_once; ++i, at += stride)
        samples[i] = first + i < column.last ? load(at) : absent;
    }
    UNDULA_UNROLL
    for (int i = 0; i < at_once; ++i) take(first + i, samples[i]);
  }
}

// value(y) is called with constants, so it may index registers.
template <class Sample, class Value>
UNDULA_DEVICE void store_whole_column(const ColumnView<Sample>& column, Value value) {
  const auto row = column.whole_rows();
  UNDULA_UNROLL
  for (int y = 0; y < side; ++y) store_streaming(row(y), value(y));
}

template <class Sample, class Value>
UNDULA_DEVICE void store_any_column(const ColumnView<Sample>& column, Value value) {
  if (column.first >= column.last) return;
  const int64_t stride = opaque(column.stride);
  Sample* at = column.start;
  UNDULA_UNROLL
  for (int y = 0; y < side; ++y, at += stride) {
    if (column.holds(y)) store_streaming(at, value(y));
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
