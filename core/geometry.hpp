// How an array is cut into blocks, and where a block's samples lie in the caller's memory.
//
// A block is always 32 slices (z) of 32 rows (y) of 32 samples (x):
//   rank 3: a 32^3 cube;
//   rank 2: a run of 32 tiles of 32x32, in raster order, one to a slice;
//   rank 1: 32,768 consecutive samples.
#pragma once

#include "core/portable.hpp"

namespace undula {

constexpr int max_axes = 8;
constexpr int max_item_axes = max_axes - 1;
constexpr int side = 32;
constexpr int block_lines = side * side;
constexpr int block_samples = side * block_lines;
constexpr uint64_t max_blocks = (uint64_t(1) << 31) - 1;

enum class SampleType : uint8_t { f32 = 1, f64 = 2 };

UNDULA_SHARED constexpr int sample_bytes(SampleType type) { return type == SampleType::f32 ? 4 : 8; }

// As the user gives it: slowest axis first, unit axes included.
struct Shape {
  int axes = 0;
  uint64_t extent[max_axes] = {};
};

// Half-open ranges along the axes of a Shape.
struct Window {
  uint64_t begin[max_axes] = {};
  uint64_t end[max_axes] = {};
};

struct Triple {
  int64_t z, y, x;
};

// Which axes of a shape are cut into blocks.
struct Blocking {
  int rank = 0;             // how many; 0 takes as many as there are, up to three
  bool components = false;  // whether the last axis holds the components of a sample, and counts as the first

  Blocking(int axes = 0, bool last_holds_components = false)
      : rank(axes), components(last_holds_components) {}
  bool operator==(const Blocking&) const = default;
};

// A shape without its unit axes: the last `rank` axes are cut into blocks, and any axes before them
// number independent items.
struct Grid {
  int rank;
  bool components;
  int item_axes;
  Triple extent;                        // 1 along the axes that the rank lacks
  uint32_t item_extent[max_item_axes];  // fastest first
  uint32_t tiles_x, tiles_y;            // 32-sample steps along x and y (ranks 2 and 3)
  uint32_t item_blocks;
  uint32_t blocks;  // 0 for a shape without samples
  Divider by_tiles_x, by_tiles_y, by_item_blocks;

  Blocking blocking() const { return {rank, components}; }
};

// A window of the array in memory. Strides count samples and may be negative.
struct Field {
  Grid grid;
  SampleType type;
  void* data;  // the window's first sample
  Triple stride, begin, end;
  int64_t item_stride[max_item_axes];
  uint32_t item_begin[max_item_axes], item_end[max_item_axes];
};

// Throws for a shape past the limits.
Grid make_grid(const Shape& shape, Blocking blocking = {});
uint64_t sample_count(const Shape& shape);
Window whole(const Shape& shape);
// `strides` has one entry per axis of the shape; null means a packed window, last axis fastest.
Field make_field(const Shape& shape, Blocking blocking, SampleType type, const void* data,
                 const int64_t* strides, const Window& window);

// The samples of an item from `begin` up to `end`, as far as it has them, along the axes of the shape.
Window window_in_item(const Shape& shape, const Grid& grid, uint32_t item, Triple begin, Triple end);

// A block's position: its item, and its number within that item.
struct Place {
  uint32_t item, number;
};

UNDULA_SHARED Place place_of(const Grid& grid, uint32_t block) {
  const uint32_t item = grid.by_item_blocks.quotient(block);
  return {item, block - item * grid.item_blocks};
}

// One slice of a block. Its rows all have `columns` samples, but for the last row of a rank 1 array.
struct Slice {
  Triple origin;
  int rows, columns, last_columns;

  UNDULA_SHARED int row_length(int y) const { return y + 1 < rows ? columns : y < rows ? last_columns : 0; }
  UNDULA_SHARED int column_length(int x) const {
    return x < last_columns ? rows : x < columns ? rows - 1 : 0;
  }
  UNDULA_SHARED int samples() const { return rows == 0 ? 0 : (rows - 1) * columns + last_columns; }
};

UNDULA_SHARED int clamp_to_side(int64_t length) { return int(clamp<int64_t>(length, 0, side)); }

// The origin of a tile of a plane, or of a block of a volume, by its number in raster order.
UNDULA_SHARED Triple tile_origin(const Grid& grid, uint32_t tile) {
  const uint32_t row = grid.by_tiles_x.quotient(tile);
  const uint32_t layer = grid.by_tiles_y.quotient(row);
  return {int64_t(layer) * side, int64_t(row - layer * grid.tiles_y) * side,
          int64_t(tile - row * grid.tiles_x) * side};
}

UNDULA_SHARED Slice slice_of(const Grid& grid, Place place, int z) {
  if (grid.rank == 1) {
    const int64_t start = (int64_t(place.number) * side + z) * block_lines;
    const int count = int(clamp<int64_t>(grid.extent.x - start, 0, block_lines));
    const int rows = (count + side - 1) / side;
    return {{0, 0, start}, rows, min(count, side), count == 0 ? 0 : count - (rows - 1) * side};
  }
  Triple origin = tile_origin(grid, grid.rank == 2 ? place.number * side + z : place.number);
  if (grid.rank == 3) origin.z += z;
  if (origin.z >= grid.extent.z) return {origin, 0, 0, 0};
  const int columns = clamp_to_side(grid.extent.x - origin.x);
  return {origin, clamp_to_side(grid.extent.y - origin.y), columns, columns};
}

// The number of slices that hold samples; they come first.
UNDULA_SHARED int slice_count(const Grid& grid, Place place) {
  const int64_t first = int64_t(place.number) * side;
  if (grid.rank == 1) return clamp_to_side(divide_up<int64_t>(grid.extent.x, block_lines) - first);
  if (grid.rank == 2) return clamp_to_side(int64_t(grid.tiles_x) * grid.tiles_y - first);
  return clamp_to_side(grid.extent.z - slice_of(grid, place, 0).origin.z);
}

// A quick test that a block has all its samples. It says no to every block of a plane that has partial tiles.
UNDULA_SHARED bool is_full(const Grid& grid, Place place) {
  if (grid.rank == 1) return (int64_t(place.number) + 1) * block_samples <= grid.extent.x;
  if (slice_count(grid, place) < side) return false;
  return grid.rank == 2 ? (grid.extent.x | grid.extent.y) % side == 0
                        : slice_of(grid, place, 0).samples() == block_lines;
}

// The number of samples in the slices under `z`, which is at most slice_count.
UNDULA_SHARED int samples_before(const Grid& grid, Place place, int z) {
  if (grid.rank == 3 || is_full(grid, place)) return z * slice_of(grid, place, 0).samples();
  int samples = 0;
  for (int i = 0; i < z; ++i) samples += slice_of(grid, place, i).samples();
  return samples;
}

UNDULA_SHARED int samples_in_block(const Grid& grid, uint32_t block) {
  const Place place = place_of(grid, block);
  return samples_before(grid, place, slice_count(grid, place));
}

// Where an item starts, in samples from Field::data, if the window holds it.
struct ItemStart {
  int64_t offset;
  bool visible;
};

UNDULA_SHARED ItemStart item_start(const Field& field, uint32_t item) {
  ItemStart start = {0, true};
  if (field.grid.item_axes == 0) return start;
  UNDULA_UNROLL
  for (int axis = 0; axis < max_item_axes; ++axis) {
    if (axis >= field.grid.item_axes) continue;
    // An item's top bit is 0, so the OR changes nothing. It makes the divisor depend on the item. Otherwise a
    // GPU compiler would compute all seven reciprocals before a kernel's loop, and keep them in registers.
    const uint32_t extent = field.grid.item_extent[axis] | item >> 31;
    const uint32_t index = item % extent;
    item /= extent;
    start.visible = start.visible && index >= field.item_begin[axis] && index < field.item_end[axis];
    start.offset += (int64_t(index) - field.item_begin[axis]) * field.item_stride[axis];
  }
  return start;
}

// The samples along y at one (z, x) of a block. Sample y is data[offset + y * stride], and the window
// holds those with first <= y < last.
struct Column {
  int64_t offset, stride;
  int first, last;
};

UNDULA_SHARED Column column_of(const Field& field, ItemStart item, const Slice& slice, int x) {
  const Triple at = {slice.origin.z - field.begin.z, slice.origin.y - field.begin.y,
                     slice.origin.x + x - field.begin.x};
  const int64_t offset = item.offset + at.z * field.stride.z + at.y * field.stride.y + at.x * field.stride.x;
  const int64_t to_end = field.end.x - slice.origin.x - x;
  if (field.grid.rank == 1) {
    const int last = item.visible ? clamp_to_side((to_end + side - 1) >> 5) : 0;
    return {offset, side * field.stride.x, clamp_to_side((side - 1 - at.x) >> 5), last};
  }
  const bool inside = item.visible && at.z >= 0 && slice.origin.z < field.end.z && at.x >= 0 && to_end > 0;
  return {offset, field.stride.y, clamp_to_side(-at.y),
          inside ? clamp_to_side(field.end.y - slice.origin.y) : 0};
}

UNDULA_SHARED bool slice_in_window(const Field& field, const Slice& slice) {
  const int64_t width = field.grid.rank == 1 ? block_lines : side;
  return slice.rows > 0 && slice.origin.z >= field.begin.z && slice.origin.z < field.end.z &&
         slice.origin.y + side > field.begin.y && slice.origin.y < field.end.y &&
         slice.origin.x + width > field.begin.x && slice.origin.x < field.end.x;
}

// Whether the window holds any sample of the block.
UNDULA_SHARED bool block_in_window(const Field& field, uint32_t block) {
  const Place place = place_of(field.grid, block);
  if (!item_start(field, place.item).visible) return false;
  for (int z = 0; z < side; ++z) {
    if (slice_in_window(field, slice_of(field.grid, place, z))) return true;
  }
  return false;
}

}  // namespace undula
