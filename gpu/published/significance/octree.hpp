// Significance part `octree`: what octree_encode.hpp and octree_decode.hpp share.
// Twin: reference_cpu/published/significance/octree.cpp.
//
// They see the tree as rows along x. Depth d has 4^d rows of 2^d places, with z slowest, and the stream holds
// the nodes of all 341 rows in turn. A row's occupancy has a bit for each place that holds a node. The nodes
// of depth 4 are the leaves, and the others are inner nodes.
//
// A thread has two roles. As thread 16 y + x, it turns the four masks of a column of leaves into its 16
// nodes, or back. As thread 16 z + y, it moves a row of leaves to or from the stream. The roles meet in
// `leaves`.
#pragma once

#include "gpu/published/bytes.hpp"

namespace undula::gpu::coders {

constexpr uint32_t leaf_depth = 4;
constexpr uint32_t leaf_side = 1 << leaf_depth;

// Returns the number of rows at lesser depths. That is 1 + 4 + 16 and so on, or 0b...010101.
UNDULA_SHARED constexpr uint32_t first_row(uint32_t depth) { return 0x55U & ((1U << 2 * depth) - 1); }
constexpr uint32_t inner_rows = first_row(leaf_depth);

UNDULA_DEVICE uint32_t row_at(uint32_t depth, uint32_t z, uint32_t y) {
  return first_row(depth) + (z << depth) + y;
}

struct alignas(8) MaskPair {
  uint32_t even, odd;
};

struct OctreeShared {
  // This holds each column's 16 leaves in four words. The spare word in each row avoids bank conflicts in
  // both roles.
  uint32_t leaves[4][leaf_side][leaf_side + 1];
  uint32_t rows[inner_rows + quad_threads];
  alignas(MaskPair) uint32_t tree[words_for(max_octree_nodes)];
  ScanShared<quad_threads> scan;

  UNDULA_DEVICE uint8_t* nodes() { return view_as<uint8_t>(tree); }
  UNDULA_DEVICE uint32_t& own_column(uint32_t word) {
    return leaves[word][thread() / leaf_side][thread() % leaf_side];
  }
  // Returns leaf 0 of this thread's row, and leaf x lies 4 x bytes further on. See `masks_to_leaves`.
  UNDULA_DEVICE uint8_t* own_leaf_row() {
    const uint32_t z = thread() / leaf_side;
    return view_as<uint8_t>(leaves[2 * (z & 1) + (z >> 1 & 1)][thread() % leaf_side]) + z / 4;
  }
};

// This holds the masks of the four lines under the column (y, x) of leaves. Word 2 cy + cx is the mask of
// line (2 y + cy, 2 x + cx).
struct LeafColumn {
  uint32_t words[4];

  // Returns 32 y + x, which is the column's first line counted in pairs.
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

  // Turns the masks into leaves. Bit 2 z + cz of word 2 cy + cx becomes bit cx + 2 cy + 4 cz of byte z / 4,
  // in word 2 (z % 2) + z / 2 % 2. Each exchange swaps one bit of the word's index with one bit of the
  // position.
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

// Returns the offset of what follows the significance. The mode is the body's first word. It is the number of
// nodes, which take a byte each, or `flat_octree` if the masks are stored in place of the tree.
UNDULA_DEVICE uint32_t octree_end(uint32_t mode) { return 4 + round_up(mode, 4); }

}  // namespace undula::gpu::coders
