#include "cpu_pipeline/uncoded_blocks.hpp"

#include <cstring>

namespace undula::cpu {
namespace {

// The part of a row that lies in the window.
struct Row {
  std::byte* address;
  int64_t samples;
  int64_t position;  // of its first sample, among those of the block
};

// A block of rank 1 is one long row. `blocks` above 1 lengthens the rows of a cube into its neighbours.
template <class Visit>
void for_each_row(const Field& field, uint32_t block, uint32_t blocks, Visit visit) {
  const Grid& grid = field.grid;
  const Place place = place_of(grid, block);
  const ItemStart item = item_start(field, place.item);
  const int slices = !item.visible ? 0 : grid.rank == 1 ? 1 : slice_count(grid, place);
  const int64_t reach = grid.rank == 1 ? block_samples : int64_t(side) * blocks;
  int64_t position = 0;
  for (int z = 0; z < slices; ++z) {
    const Triple origin = slice_of(grid, place, z).origin;
    const int64_t rows = clamp_to_side(grid.extent.y - origin.y);
    const int64_t columns = min(reach, grid.extent.x - origin.x);
    const int64_t x = max(origin.x, field.begin.x);
    const int64_t samples = min(origin.x + columns, field.end.x) - x;
    const bool inside = samples > 0 && origin.z >= field.begin.z && origin.z < field.end.z;
    const int64_t end_y = inside ? min(origin.y + rows, field.end.y) : 0;
    for (int64_t y = max(origin.y, field.begin.y); y < end_y; ++y) {
      const int64_t offset = item.offset + (origin.z - field.begin.z) * field.stride.z +
                             (y - field.begin.y) * field.stride.y + (x - field.begin.x) * field.stride.x;
      visit(Row{static_cast<std::byte*>(field.data) + offset * sample_bytes(field.type), samples,
                position + (y - origin.y) * columns + x - origin.x});
    }
    position += rows * columns;
  }
}

// Strides count samples; a source stride of 0 repeats one sample.
void copy_samples(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
                  int64_t samples, int64_t bytes) {
  if (to_stride == 1 && from_stride == 1) {
    std::memcpy(to, from, samples * bytes);
  } else if (bytes == 4) {
    for (int64_t i = 0; i < samples; ++i) std::memcpy(to + 4 * i * to_stride, from + 4 * i * from_stride, 4);
  } else {
    for (int64_t i = 0; i < samples; ++i) std::memcpy(to + 8 * i * to_stride, from + 8 * i * from_stride, 8);
  }
}

}  // namespace

void gather_raw(const Field& field, uint32_t block, std::byte* samples) {
  const int64_t bytes = sample_bytes(field.type);
  for_each_row(field, block, 1, [&](const Row& row) {
    copy_samples(samples + row.position * bytes, 1, row.address, field.stride.x, row.samples, bytes);
  });
}

void scatter_raw(const Field& window, uint32_t block, const std::byte* samples) {
  const int64_t bytes = sample_bytes(window.type);
  for_each_row(window, block, 1, [&](const Row& row) {
    copy_samples(row.address, window.stride.x, samples + row.position * bytes, 1, row.samples, bytes);
  });
}

bool continues_rows(const Grid& grid, uint32_t block) { return grid.rank == 3 && block % grid.tiles_x != 0; }

void fill_zeros(const Field& window, uint32_t first, uint32_t blocks) {
  static constexpr std::byte zero[8] = {};
  const int64_t bytes = sample_bytes(window.type);
  for_each_row(window, first, blocks, [&](const Row& row) {
    if (window.stride.x == 1) {
      std::memset(row.address, 0, row.samples * bytes);
    } else {
      copy_samples(row.address, window.stride.x, zero, 0, row.samples, bytes);
    }
  });
}

}  // namespace undula::cpu
