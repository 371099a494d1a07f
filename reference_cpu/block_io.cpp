#include "reference_cpu/block_io.hpp"

#include <cstring>

namespace undula::reference {
namespace {

// The first sample of slice z of block n of an item.
Triple slice_origin(const Grid& grid, int64_t n, int z) {
  const int64_t tiles_x = grid.tiles_x;
  const int64_t tiles_y = grid.tiles_y;
  if (grid.rank == 1) return {0, 0, block_samples * n + block_lines * z};
  if (grid.rank == 2) {
    const int64_t tile = side * n + z;
    return {0, side * (tile / tiles_x), side * (tile % tiles_x)};
  }
  return {side * (n / tiles_x / tiles_y) + z, side * (n / tiles_x % tiles_y), side * (n % tiles_x)};
}

// How many samples an item starts after the window's first one. It is empty if the window lacks the item.
std::optional<int64_t> item_offset(const Field& field, uint32_t item) {
  int64_t offset = 0;
  for (int axis = 0; axis < field.grid.item_axes; ++axis) {
    const uint32_t coordinate = item % field.grid.item_extent[axis];
    item /= field.grid.item_extent[axis];
    if (coordinate < field.item_begin[axis] || coordinate >= field.item_end[axis]) return {};
    offset += (coordinate - field.item_begin[axis]) * field.item_stride[axis];
  }
  return offset;
}

bool in_window(const Field& field, Triple at) {
  return at.z >= field.begin.z && at.z < field.end.z && at.y >= field.begin.y && at.y < field.end.y &&
         at.x >= field.begin.x && at.x < field.end.x;
}

// Calls visit(z, y, x, address) for each sample of the block that lies in the window.
template <class Visit>
void for_each_address(const Field& field, const BlockShape& shape, Visit visit) {
  const ItemView item(field, shape.item());
  shape.for_each_sample([&](int z, int y, int x) {
    if (char* const address = item.address(shape.coordinates(z, y, x))) visit(z, y, x, address);
  });
}

}  // namespace

ItemView::ItemView(const Field& field, uint32_t item) : field_(field), offset_(item_offset(field, item)) {}

char* ItemView::address(Triple at) const {
  if (!offset_ || !in_window(field_, at)) return nullptr;
  const int64_t offset = *offset_ + (at.z - field_.begin.z) * field_.stride.z +
                         (at.y - field_.begin.y) * field_.stride.y +
                         (at.x - field_.begin.x) * field_.stride.x;
  return static_cast<char*>(field_.data) + offset * sample_bytes(field_.type);
}

BlockShape::BlockShape(const Grid& grid, uint32_t block)
    : rank_(grid.rank), item_(block / grid.item_blocks), extent_(grid.extent), slice_origins_() {
  for (int z = 0; z < side; ++z) slice_origins_[z] = slice_origin(grid, block % grid.item_blocks, z);
}

int BlockShape::slice_count() const {
  int count = 0;
  while (count < side && holds(count, 0, 0)) ++count;
  return count;
}

uint32_t BlockShape::sample_count() const {
  uint32_t count = 0;
  for_each_sample([&](int, int, int) { ++count; });
  return count;
}

// The caller's samples may be at any alignment, so they are copied as bytes.
template <class Sample>
void load_block(const Field& field, const BlockShape& shape, Cube<Sample>& samples) {
  samples = {};
  for_each_address(field, shape, [&](int z, int y, int x, const char* address) {
    std::memcpy(&samples.at[z][y][x], address, sizeof(Sample));
  });
}

template <class Sample>
void store_block(const Field& window, const BlockShape& shape, const Cube<Sample>& samples) {
  for_each_address(window, shape, [&](int z, int y, int x, char* address) {
    std::memcpy(address, &samples.at[z][y][x], sizeof(Sample));
  });
}

template void load_block(const Field&, const BlockShape&, Cube<float>&);
template void load_block(const Field&, const BlockShape&, Cube<double>&);
template void store_block(const Field&, const BlockShape&, const Cube<float>&);
template void store_block(const Field&, const BlockShape&, const Cube<double>&);

}  // namespace undula::reference
