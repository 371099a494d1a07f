#include "reference_cpu/block_io.hpp"

#include <cstring>

namespace undula::reference {
namespace {

// Calls visit(z, y, x, address) for each sample of the block that lies in the window.
template <class Visit>
void for_each_sample(const Field& field, uint32_t block, Visit visit) {
  const Place place = place_of(field.grid, block);
  const ItemStart item = item_start(field, place.item);
  const int64_t bytes = sample_bytes(field.type);
  for (int z = 0; z < slice_count(field.grid, place); ++z) {
    const Slice slice = slice_of(field.grid, place, z);
    for (int x = 0; x < slice.columns; ++x) {
      const Column column = column_of(field, item, slice, x);
      for (int y = column.first; y < column.last; ++y) {
        visit(z, y, x, static_cast<char*>(field.data) + (column.offset + y * column.stride) * bytes);
      }
    }
  }
}

}  // namespace

BlockShape::BlockShape(const Grid& grid, uint32_t block)
    : rank(grid.rank), slices(slice_count(grid, place_of(grid, block))), slice() {
  for (int z = 0; z < slices; ++z) slice[z] = slice_of(grid, place_of(grid, block), z);
}

template <class Sample>
void load_block(const Field& field, uint32_t block, Cube<Sample>& samples) {
  std::memset(&samples, 0, sizeof samples);
  for_each_sample(field, block, [&](int z, int y, int x, const char* address) {
    std::memcpy(&samples.at[z][y][x], address, sizeof(Sample));
  });
}

template <class Sample>
void store_block(const Field& window, uint32_t block, const Cube<Sample>& samples) {
  for_each_sample(window, block, [&](int z, int y, int x, char* address) {
    std::memcpy(address, &samples.at[z][y][x], sizeof(Sample));
  });
}

template void load_block(const Field&, uint32_t, Cube<float>&);
template void load_block(const Field&, uint32_t, Cube<double>&);
template void store_block(const Field&, uint32_t, const Cube<float>&);
template void store_block(const Field&, uint32_t, const Cube<double>&);

}  // namespace undula::reference
