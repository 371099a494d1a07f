// Significance part `quadtree`, from the nodes to the masks.
// Twin: reference_cpu/published/significance/quadtree.cpp.
#pragma once

#include "gpu/published/significance/quadtree.hpp"

namespace undula::gpu::coders {

// This holds a tile's tree with a byte for each node. Positions follow from counts of bits, so they stay in
// bounds whatever it holds. A tree that reaches past the nodes that were copied in is refused for its length.
struct UnpackedTree {
  uint8_t nodes[round_up(max_quadtree_nodes, 4)];

  UNDULA_DEVICE uint32_t node(uint32_t position) const { return nodes[position] & 0xF; }

  UNDULA_DEVICE void fill(const uint8_t* stored, uint32_t bytes) {
    UNDULA_KEEP_LOOP
    for (uint32_t i = own_square(); i < bytes; i += tile_threads) {
      const uint8_t pair = stored[i];
      nodes[2 * i] = pair;
      nodes[2 * i + 1] = pair >> 4;
    }
  }

  // Walks the tree, and passes over the leaves without reading them. It returns the position of this thread's
  // square in `before`, or 0 if the square is empty, and the number of nodes in `total`.
  UNDULA_DEVICE Scanned find_square() const {
    uint32_t own = 0, next = 1;
    for (uint32_t quarters = node(0); quarters != 0; quarters &= quarters - 1) {
      const uint32_t squares = node(next++);
      // x & -x is the lowest bit of x. `wanted` is the bit of this thread's square, if it lies in this
      // quarter.
      const uint32_t wanted =
          (quarters & (0U - quarters)) == 1U << own_square() / 4 ? 1U << own_square() % 4 : 0;
      for (uint32_t rest = squares; rest != 0; rest &= rest - 1) {
        if ((rest & (0U - rest)) == wanted) own = next;
        UNDULA_KEEP_LOOP
        for (int quadrants = count_ones(node(next++)); quadrants > 0; --quadrants)
          next += 1 + count_ones(node(next));
      }
    }
    return {own, next};
  }

  // Sets the square's byte of each of its eight rows.
  UNDULA_DEVICE void expand_square(uint32_t next, uint32_t* tile_rows) const {
    const uint32_t quadrants = next == 0 ? 0 : node(next++);
    uint8_t* const out = view_as<uint8_t>(tile_rows + 8 * square_y()) + square_x();
    UNDULA_UNROLL
    for (uint32_t half = 0; half < 2; ++half) {
      uint32_t rows = 0;
      UNDULA_UNROLL
      for (uint32_t quadrant = 2 * half; quadrant < 2 * half + 2; ++quadrant) {
        if ((quadrants >> quadrant & 1) != 0) rows |= expand_quadrant(next) << quadrant_shift(quadrant);
      }
      UNDULA_UNROLL
      for (uint32_t y = 0; y < 4; ++y) out[4 * (4 * half + y)] = uint8_t(rows >> 8 * y);
    }
  }

 private:
  UNDULA_DEVICE uint32_t expand_quadrant(uint32_t& next) const {
    const uint32_t leaves = node(next++);
    uint32_t rows = 0;
    UNDULA_UNROLL
    for (uint32_t i = 0; i < 4; ++i) {
      // The product holds the leaf's upper pair of bits a second time, at the start of the next row.
      if ((leaves >> i & 1) != 0) rows |= (node(next++) * 0x41 & 0x303) << leaf_shift(i);
    }
    return rows;
  }
};

// Sets the 32 rows of this thread's tile from its payload of `size` bytes. Returns the length of the mode and
// the significance, or `malformed`.
UNDULA_DEVICE uint32_t read_quadtree(UnpackedTree& tree, const uint8_t* in, uint32_t size, uint32_t* rows) {
  const uint32_t mode = size > 0 ? in[0] : 0;
  const bool flat = mode == flat_quadtree;
  const uint32_t bytes = flat ? tile_mask_bytes : mode;
  const bool fits = bytes <= tile_mask_bytes && bytes < size;
  const bool has_nodes = fits && !flat && bytes > 0;
  if (has_nodes) tree.fill(in + 1, bytes);
  wave_sync();
  // Without nodes, the square is empty, and the count is one that passes the test at the end.
  const Scanned walk = has_nodes ? tree.find_square() : Scanned{0, 2 * bytes};
  if (fits && flat) {
    for (uint32_t y = own_square(); y < side; y += tile_threads) rows[y] = load_bytes(in + 1 + 4 * y, 4);
  } else {
    tree.expand_square(walk.before, rows);
  }
  wave_sync();
  return fits && divide_up(walk.total, 2U) == bytes ? 1 + bytes : malformed;
}

}  // namespace undula::gpu::coders
