// The octree as rows of nodes along x. Depth d has 4^d rows, z slowest, of 2^d nodes; the stream is the
// occupied nodes of all 341 rows in turn. A row's occupancy has a bit for each of its nodes.
//
// Thread 16 y + x turns the four masks of a column of leaves into its 16 nodes, or back. Thread 16 z + y
// moves a row of leaves to or from the stream. They meet in `leaves`.
#pragma once

#include "gpu/published/bytes.hpp"

namespace undula::gpu::coders {

constexpr uint32_t leaf_depth = 4;
constexpr uint32_t leaf_side = 1 << leaf_depth;

UNDULA_SHARED constexpr uint32_t first_row(uint32_t depth) { return 0x55U & ((1U << 2 * depth) - 1); }
constexpr uint32_t inner_rows = first_row(leaf_depth);

UNDULA_DEVICE uint32_t row_at(uint32_t depth, uint32_t z, uint32_t y) {
  return first_row(depth) + (z << depth) + y;
}

struct alignas(8) MaskPair {
  uint32_t even, odd;
};

struct OctreeShared {
  // A column's leaves, four to a word. The spare word in each row keeps both kinds of thread off each
  // other's banks.
  uint32_t leaves[4][leaf_side][leaf_side + 1];
  uint32_t rows[inner_rows + quad_threads];
  alignas(MaskPair) uint32_t tree[words_for(max_octree_nodes)];
  ScanShared<quad_threads> scan;

  UNDULA_DEVICE uint8_t* nodes() { return view_as<uint8_t>(tree); }
  UNDULA_DEVICE uint32_t& own_column(uint32_t word) {
    return leaves[word][thread() / leaf_side][thread() % leaf_side];
  }
  // Leaf x is 4 x bytes further on.
  UNDULA_DEVICE uint8_t* own_leaf_row() {
    const uint32_t z = thread() / leaf_side;
    return view_as<uint8_t>(leaves[2 * (z & 1) + (z >> 1 & 1)][thread() % leaf_side]) + z / 4;
  }
};

// The masks of lines (2 y + cy, 2 x + cx), at 2 cy + cx.
struct LeafColumn {
  uint32_t words[4];

  UNDULA_DEVICE static uint32_t first_pair() { return thread() + (thread() & ~(leaf_side - 1)); }

  UNDULA_DEVICE static LeafColumn load(const uint32_t* masks) {
    const MaskPair* const pairs = view_as<MaskPair>(masks) + first_pair();
    const MaskPair near = pairs[0], far = pairs[leaf_side];
    return {{near.even, near.odd, far.even, far.odd}};
  }

  UNDULA_DEVICE void store(uint32_t* masks) const {
    MaskPair* const pairs = view_as<MaskPair>(masks) + first_pair();
    pairs[0] = {words[0], words[1]};
    pairs[leaf_side] = {words[2], words[3]};
  }

  UNDULA_DEVICE uint32_t any() const { return words[0] | words[1] | words[2] | words[3]; }

  // Bit 2 z + cz of word 2 cy + cx becomes bit cx + 2 cy + 4 cz of byte z / 4, in the word that the two low
  // bits of z name in reverse. Each exchange trades one bit of the word's index for one of the position.
  UNDULA_DEVICE void masks_to_leaves() {
    exchange<1, 1>();
    exchange<2, 2>();
    exchange<1, 4>();
  }

  UNDULA_DEVICE void leaves_to_masks() {
    exchange<1, 4>();
    exchange<2, 2>();
    exchange<1, 1>();
  }

 private:
  template <uint32_t WordBit, uint32_t PositionBit>
  UNDULA_DEVICE void exchange() {
    constexpr uint32_t lower = 0xFFFFFFFF / ((1U << PositionBit) + 1);
    UNDULA_UNROLL
    for (uint32_t i = 0; i < 4; ++i) {
      if ((i & WordBit) != 0) continue;
      const uint32_t first = words[i], second = words[i | WordBit];
      words[i] = select_bits(lower, first, second << PositionBit);
      words[i | WordBit] = select_bits(lower, first >> PositionBit, second);
    }
  }
};

// The offset of what follows the significance.
UNDULA_DEVICE uint32_t octree_end(uint32_t mode) { return 4 + round_up(mode, 4); }

}  // namespace undula::gpu::coders
