#include "core/geometry.hpp"

#include <algorithm>
#include <string>

#include "core/failure.hpp"

namespace undula {
namespace {

// Byte counts of binary64 arrays, and of their streams, then fit 63 bits.
constexpr uint64_t max_samples = uint64_t(1) << 56;

// The axes that are not of length 1, fastest first.
struct KeptAxes {
  int count = 0;
  int axis[max_axes] = {};
};

KeptAxes kept_axes(const Shape& shape, bool components) {
  KeptAxes kept;
  for (int axis = shape.axes - 1; axis >= 0; --axis) {
    if (shape.extent[axis] != 1) kept.axis[kept.count++] = axis;
  }
  if (components && kept.count > 0) std::rotate(kept.axis, kept.axis + 1, kept.axis + kept.count);
  return kept;
}

int64_t& along(Triple& triple, int fastest_first) {
  return fastest_first == 0 ? triple.x : fastest_first == 1 ? triple.y : triple.z;
}

uint32_t within_block_limit(uint64_t count) {
  if (count > max_blocks) throw Failure(Fault::argument, "the shape has more than 2^31 - 1 blocks or tiles");
  return uint32_t(count);
}

uint64_t steps(int64_t extent, uint64_t step) { return divide_up(uint64_t(extent), step); }

void count_blocks(Grid& grid, uint64_t items) {
  uint64_t item_blocks = steps(grid.extent.x, block_samples);
  if (grid.rank > 1) {
    grid.tiles_x = within_block_limit(steps(grid.extent.x, side));
    grid.tiles_y = within_block_limit(steps(grid.extent.y, side));
    const uint64_t tiles = within_block_limit(uint64_t(grid.tiles_x) * grid.tiles_y);
    item_blocks = grid.rank == 2 ? divide_up<uint64_t>(tiles, side) : tiles * steps(grid.extent.z, side);
  }
  grid.item_blocks = within_block_limit(item_blocks);
  grid.blocks = within_block_limit(items * item_blocks);
}

void check_window(const Shape& shape, const Window& window) {
  for (int axis = 0; axis < shape.axes; ++axis) {
    if (window.begin[axis] <= window.end[axis] && window.end[axis] <= shape.extent[axis]) continue;
    throw Failure(Fault::argument, "the window " + std::to_string(window.begin[axis]) + ":" +
                                       std::to_string(window.end[axis]) + " does not fit axis " +
                                       std::to_string(axis) + " of length " +
                                       std::to_string(shape.extent[axis]));
  }
}

}  // namespace

uint64_t sample_count(const Shape& shape) {
  if (shape.axes < 0 || shape.axes > max_axes) {
    throw Failure(Fault::argument, "an array has at most 8 axes, not " + std::to_string(shape.axes));
  }
  uint64_t count = 1;
  bool none = false;
  for (int axis = 0; axis < shape.axes; ++axis) {
    none = none || shape.extent[axis] == 0;
    if (__builtin_mul_overflow(count, max<uint64_t>(shape.extent[axis], 1), &count) || count > max_samples) {
      throw Failure(Fault::argument, "the shape has more than 2^56 samples");
    }
  }
  return none ? 0 : count;
}

Grid make_grid(const Shape& shape, Blocking blocking) {
  const int rank = blocking.rank;
  if (rank < 0 || rank > 3) {
    throw Failure(Fault::argument, "blocks span 1, 2 or 3 axes, not " + std::to_string(rank));
  }
  const uint64_t samples = sample_count(shape);
  const KeptAxes kept = kept_axes(shape, blocking.components);
  Grid grid = {};
  grid.components = blocking.components;
  grid.rank = clamp(kept.count, 1, rank == 0 ? 3 : rank);
  grid.extent = {1, 1, 1};
  grid.tiles_x = grid.tiles_y = grid.item_blocks = 1;
  uint64_t items = 1;
  for (int i = 0; i < kept.count; ++i) {
    const uint64_t extent = shape.extent[kept.axis[i]];
    if (i < grid.rank) {
      along(grid.extent, i) = int64_t(extent);
    } else {
      grid.item_extent[grid.item_axes++] = within_block_limit(extent);
      items *= extent;
    }
  }
  if (samples > 0) count_blocks(grid, items);
  grid.by_tiles_x = Divider::by(grid.tiles_x);
  grid.by_tiles_y = Divider::by(grid.tiles_y);
  grid.by_item_blocks = Divider::by(grid.item_blocks);
  return grid;
}

Window whole(const Shape& shape) {
  Window window;
  for (int axis = 0; axis < shape.axes; ++axis) window.end[axis] = shape.extent[axis];
  return window;
}

Window window_in_item(const Shape& shape, const Grid& grid, uint32_t item, Triple begin, Triple end) {
  Window window = whole(shape);
  const KeptAxes kept = kept_axes(shape, grid.components);
  for (int i = 0; i < kept.count; ++i) {
    const int axis = kept.axis[i];
    if (i < grid.rank) {
      window.begin[axis] = uint64_t(max<int64_t>(along(begin, i), 0));
      window.end[axis] = min(uint64_t(along(end, i)), shape.extent[axis]);
    } else {
      window.begin[axis] = item % shape.extent[axis];
      window.end[axis] = window.begin[axis] + 1;
      item /= shape.extent[axis];
    }
  }
  return window;
}

Field make_field(const Shape& shape, Blocking blocking, SampleType type, const void* data,
                 const int64_t* strides, const Window& window) {
  Field field = {};
  field.grid = make_grid(shape, blocking);
  check_window(shape, window);
  field.type = type;
  field.data = const_cast<void*>(data);  // encoders only read through it
  field.end = {1, 1, 1};
  int64_t packed[max_axes];
  for (int axis = shape.axes - 1; axis >= 0; --axis) {
    packed[axis] = axis + 1 == shape.axes
                       ? 1
                       : packed[axis + 1] * int64_t(window.end[axis + 1] - window.begin[axis + 1]);
  }
  const KeptAxes kept = kept_axes(shape, blocking.components);
  for (int i = 0; i < kept.count; ++i) {
    const int axis = kept.axis[i];
    const int64_t stride = strides != nullptr ? strides[axis] : packed[axis];
    if (i < field.grid.rank) {
      along(field.stride, i) = stride;
      along(field.begin, i) = int64_t(window.begin[axis]);
      along(field.end, i) = int64_t(window.end[axis]);
    } else {
      field.item_stride[i - field.grid.rank] = stride;
      field.item_begin[i - field.grid.rank] = uint32_t(window.begin[axis]);
      field.item_end[i - field.grid.rank] = uint32_t(window.end[axis]);
    }
  }
  for (int axis = 0; axis < shape.axes; ++axis) {
    if (window.begin[axis] == window.end[axis]) field.begin = field.end = {0, 0, 0};
  }
  return field;
}

}  // namespace undula
