#include "core/lapped/region.hpp"

#include "core/transforms/lapped.hpp"

namespace undula::lapped {
namespace {

uint32_t item_count(const Grid& grid) { return grid.blocks / grid.item_blocks; }
uint32_t layer_count(const Grid& grid) { return uint32_t(divide_up<int64_t>(grid.extent.z, side)); }

Span widened(Span span, uint32_t margin, uint32_t limit) {
  return {span.first - min(span.first, margin), uint32_t(min<uint64_t>(uint64_t(span.end) + margin, limit))};
}

Span tiles_between(int64_t begin, int64_t end, int64_t tile) {
  return {uint32_t(begin / tile), uint32_t(divide_up(end, tile))};
}

// A block of a plane or a line is a run of 32 tiles, which may go on for this many rows after its first.
uint32_t rows_run_into(const Grid& grid) {
  return grid.rank == 3 ? 0 : divide_up<uint32_t>(side - 1, grid.tiles_x);
}

// The number of the first tile of a row, within its item.
uint64_t first_tile(const Grid& grid, uint32_t layer, uint32_t row) {
  return (uint64_t(layer) * tile_rows(grid) + row) * grid.tiles_x;
}

uint32_t tiles_per_block(const Grid& grid) { return grid.rank == 3 ? 1 : side; }

// The largest n from 1 to `most` for which fits(n) holds, or 1.
template <class Fits>
uint32_t largest_fitting(uint32_t most, Fits fits) {
  uint32_t low = 1;
  while (low < most) {
    const uint32_t middle = most - (most - low) / 2;
    if (fits(middle)) {
      low = middle;
    } else {
      most = middle - 1;
    }
  }
  return low;
}

}  // namespace

Region whole_region(const Grid& grid) {
  return {{0, item_count(grid)}, {0, layer_count(grid)}, {0, tile_rows(grid)}};
}

Region region_of(const Field& window) {
  const Grid& grid = window.grid;
  if (grid.blocks == 0 || window.begin.x == window.end.x) return {};
  Span items = {0, 1};
  for (int axis = grid.item_axes - 1; axis >= 0; --axis) {
    items = {items.first * grid.item_extent[axis] + window.item_begin[axis],
             (items.end - 1) * grid.item_extent[axis] + window.item_end[axis]};
  }
  const Span rows = grid.rank == 1 ? tiles_between(window.begin.x, window.end.x, block_lines)
                                   : tiles_between(window.begin.y, window.end.y, side);
  return {items, tiles_between(window.begin.z, window.end.z, side), rows};
}

Region with_neighbours(const Grid& grid, const Region& region) {
  return {region.items, widened(region.layers, 1, layer_count(grid)),
          widened(region.rows, 1, tile_rows(grid))};
}

Span folded_slices(const Grid& grid, const Region& region) {
  const int64_t first = int64_t(side) * region.layers.first - max_overlap;
  const int64_t end = int64_t(side) * region.layers.end + max_overlap;
  return {uint32_t(max<int64_t>(first, 0)), uint32_t(min(end, grid.extent.z))};
}

std::vector<Span> blocks_touching(const Grid& grid, const Region& region) {
  const uint64_t run = tiles_per_block(grid);
  std::vector<Span> spans;
  for (uint32_t item = region.items.first; item < region.items.end; ++item) {
    for (uint32_t layer = region.layers.first; layer < region.layers.end; ++layer) {
      const auto first = uint32_t(item * grid.item_blocks + first_tile(grid, layer, region.rows.first) / run);
      const auto end =
          uint32_t(item * grid.item_blocks + divide_up(first_tile(grid, layer, region.rows.end), run));
      if (!spans.empty() && spans.back().end == first) {
        spans.back().end = end;
      } else {
        spans.push_back({first, end});
      }
    }
  }
  return spans;
}

Span blocks_starting_in(const Grid& grid, const Region& region) {
  const auto block_from = [&](uint32_t item, uint32_t layer, uint32_t row) {
    return uint32_t(item * grid.item_blocks +
                    divide_up<uint64_t>(first_tile(grid, layer, row), tiles_per_block(grid)));
  };
  return {block_from(region.items.first, region.layers.first, region.rows.first),
          block_from(region.items.end - 1, region.layers.end - 1, region.rows.end)};
}

Region completing_its_blocks(const Grid& grid, Region region) {
  region.rows.end = min(region.rows.end + rows_run_into(grid), tile_rows(grid));
  return region;
}

Region with_whole_blocks(const Grid& grid, Region region) {
  region.rows = widened(region.rows, rows_run_into(grid), tile_rows(grid));
  return region;
}

Field window_in(const Field& window, const Region& region) {
  Field part = window;
  const auto clip = [&](int64_t Triple::*axis, Span tiles, int64_t tile) {
    part.begin.*axis = max(window.begin.*axis, tile * tiles.first);
    part.end.*axis = min(window.end.*axis, tile * tiles.end);
    const int64_t skipped = (part.begin.*axis - window.begin.*axis) * window.stride.*axis;
    part.data = static_cast<char*>(part.data) + skipped * sample_bytes(window.type);
  };
  clip(&Triple::z, region.layers, side);
  if (window.grid.rank == 1) {
    clip(&Triple::x, region.rows, block_lines);
  } else {
    clip(&Triple::y, region.rows, side);
  }
  return part;
}

Field packed_window(const Grid& grid, SampleType type, const Region& region, void* data) {
  Field all = {};
  all.grid = grid;
  all.type = type;
  all.data = data;
  all.end = grid.extent;
  Field field = window_in(all, region);  // the strides are still 0, so the address stays
  const int64_t row = field.end.x - field.begin.x;
  field.stride = {row * (field.end.y - field.begin.y), row, 1};
  // A region's items are consecutive, which makes them a window only if they lie along one axis.
  field.grid.item_axes = 1;
  field.grid.item_extent[0] = item_count(grid);
  field.item_begin[0] = region.items.first;
  field.item_end[0] = region.items.end;
  field.item_stride[0] = field.stride.z * (field.end.z - field.begin.z);
  return field;
}

Field with_overlap(Field window) {
  for (int64_t Triple::*axis : {&Triple::z, &Triple::y, &Triple::x}) {
    window.begin.*axis = max<int64_t>(window.begin.*axis - max_overlap, 0);
    window.end.*axis = min(window.end.*axis + max_overlap, window.grid.extent.*axis);
  }
  return window;
}

Splitting::Splitting(const Grid& grid, Reach reach, uint64_t capacity, uint32_t max_blocks) {
  if (grid.blocks == 0) return;
  const Region all = whole_region(grid);
  const auto rows_of = [&](uint32_t rows, uint32_t margin) {
    return min<uint64_t>(uint64_t(rows) + rows_run_into(grid) + margin, all.rows.end);
  };
  const auto slices_of = [&](uint64_t layers) { return min<uint64_t>(side * layers, grid.extent.z); };
  // The folded slices add up to one more layer, and a decoder needs a row on each side. Neighbours add two
  // layers.
  const auto spectra_of = [&](uint64_t items, uint32_t layers, uint32_t rows) {
    if (reach == Reach::folded_slices) return items * slices_of(layers + 1) * rows_of(rows, 2) * grid.tiles_x;
    return items * slices_of(layers + 3) * rows_of(rows, 2 + 2 * rows_run_into(grid)) * grid.tiles_x;
  };
  const auto fits = [&](uint64_t items, uint32_t layers, uint32_t rows) {
    const uint64_t blocks =
        items * divide_up<uint64_t>(uint64_t(layers) * rows * grid.tiles_x, tiles_per_block(grid));
    return spectra_of(items, layers, rows) <= capacity && blocks <= max_blocks;
  };
  rows_ = largest_fitting(all.rows.end, [&](uint32_t n) { return fits(1, 1, n); });
  if (rows_ == all.rows.end)
    layers_ = largest_fitting(all.layers.end, [&](uint32_t n) { return fits(1, n, rows_); });
  if (rows_ == all.rows.end && layers_ == all.layers.end)
    items_ = largest_fitting(all.items.end, [&](uint32_t n) { return fits(n, layers_, rows_); });
  spectra_ = spectra_of(items_, layers_, rows_);
  samples_ = items_ * slices_of(layers_) * rows_of(rows_, 0) * grid.tiles_x * block_lines;
  single_ = items_ == all.items.end && layers_ == all.layers.end && rows_ == all.rows.end;
}

std::vector<Region> Splitting::regions(const Region& wanted) const {
  const auto piece = [](uint32_t first, uint32_t length, Span whole) {
    return Span{first, min(first + length, whole.end)};
  };
  std::vector<Region> regions;
  for (uint32_t item = wanted.items.first; item < wanted.items.end; item += items_) {
    for (uint32_t layer = wanted.layers.first; layer < wanted.layers.end; layer += layers_) {
      for (uint32_t row = wanted.rows.first; row < wanted.rows.end; row += rows_) {
        regions.push_back({piece(item, items_, wanted.items), piece(layer, layers_, wanted.layers),
                           piece(row, rows_, wanted.rows)});
      }
    }
  }
  return regions;
}

bool is_too_wide(const Grid& grid) {
  constexpr uint64_t gigabyte_of_spectra = uint64_t(1) << 18;
  return Splitting(grid, Reach::folded_slices, 0, 1).spectra() > gigabyte_of_spectra;
}

}  // namespace undula::lapped
