// Stage: load and store. It finds the samples of a block, as the section "Blocks" of docs/format.md does, and
// copies them between the caller's array and a cube.
#pragma once

#include <optional>
#include <span>

#include "core/geometry.hpp"

namespace undula::reference {

// A cube is indexed [z][y][x].
template <class T>
struct Cube {
  T at[side][side][side];

  std::span<T, block_samples> all() { return std::span<T, block_samples>(at[0][0], block_samples); }
  std::span<const T, block_samples> all() const {
    return std::span<const T, block_samples>(at[0][0], block_samples);
  }
};

// One item of an array, as far as a window holds it.
class ItemView {
 public:
  ItemView(const Field& field, uint32_t item);

  // Returns null for a sample outside the window.
  char* address(Triple at) const;

 private:
  const Field& field_;
  std::optional<int64_t> offset_;
};

// Says which of a block's 32x32x32 places hold a sample, and where in the array those lie.
class BlockShape {
 public:
  BlockShape(const Grid& grid, uint32_t block);

  int rank() const { return rank_; }
  uint32_t item() const { return item_; }

  // The coordinates within the item, which may lie past its edges.
  Triple coordinates(int z, int y, int x) const {
    const Triple origin = slice_origins_[z];
    return rank_ == 1 ? Triple{0, 0, origin.x + side * y + x} : Triple{origin.z, origin.y + y, origin.x + x};
  }

  bool holds(int z, int y, int x) const {
    const Triple at = coordinates(z, y, x);
    return at.z < extent_.z && at.y < extent_.y && at.x < extent_.x;
  }

  // Calls visit(z, y, x) for each sample, x fastest.
  template <class Visit>
  void for_each_sample(Visit visit) const {
    for (int z = 0; z < side && holds(z, 0, 0); ++z) {
      for (int y = 0; y < side && holds(z, y, 0); ++y) {
        for (int x = 0; x < side && holds(z, y, x); ++x) visit(z, y, x);
      }
    }
  }

  int slice_count() const;
  uint32_t sample_count() const;

 private:
  int rank_;
  uint32_t item_;
  Triple extent_;
  Triple slice_origins_[side];
};

// The places that hold no sample load as zero.
template <class Sample>
void load_block(const Field& field, const BlockShape& shape, Cube<Sample>& samples);

// Writes only the samples that lie in the window.
template <class Sample>
void store_block(const Field& window, const BlockShape& shape, const Cube<Sample>& samples);

}  // namespace undula::reference
