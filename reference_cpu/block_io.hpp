// Block load and store.
#pragma once

#include <span>

#include "core/geometry.hpp"

namespace undula::reference {

// Indexed [z][y][x].
template <class T>
struct Cube {
  T at[side][side][side];

  std::span<T, block_samples> all() { return std::span<T, block_samples>(at[0][0], block_samples); }
  std::span<const T, block_samples> all() const {
    return std::span<const T, block_samples>(at[0][0], block_samples);
  }
};

// The true lengths of a block's lines.
struct BlockShape {
  int rank, slices;
  Slice slice[side];

  BlockShape(const Grid& grid, uint32_t block);
  bool holds(int z, int y, int x) const { return x < slice[z].row_length(y); }

  // Calls visit(z, y, x), x fastest.
  template <class Visit>
  void for_each_sample(Visit visit) const {
    for (int z = 0; z < slices; ++z) {
      for (int y = 0; y < slice[z].rows; ++y) {
        for (int x = 0; x < slice[z].row_length(y); ++x) visit(z, y, x);
      }
    }
  }
};

// Samples that the block lacks load as zero.
template <class Sample>
void load_block(const Field& field, uint32_t block, Cube<Sample>& samples);

// Writes only what lies in the window.
template <class Sample>
void store_block(const Field& window, uint32_t block, const Cube<Sample>& samples);

}  // namespace undula::reference
