// Significance part `quadtree`, from the masks to the nodes.
// Twin: reference_cpu/published/significance/quadtree.cpp.
#pragma once

#include "gpu/published/significance/quadtree.hpp"

namespace undula::gpu::coders {

// This holds up to eight nodes in the stream's order. Appending a node of 0 changes nothing.
struct Nibbles {
  uint32_t bits = 0, count = 0;

  UNDULA_DEVICE void append(uint32_t node) {
    bits |= node << 4 * count;
    count += min(node, 1U);
  }
};

// Returns the node over four children that take `Bits` bits each.
template <uint32_t Bits>
UNDULA_DEVICE uint32_t node_over(uint32_t fields) {
  uint32_t node = 0;
  UNDULA_UNROLL
  for (uint32_t i = 0; i < 4; ++i) node |= min(fields >> Bits * i & ((1U << Bits) - 1), 1U) << i;
  return node;
}

// Returns a quadrant's node, followed by its leaves.
UNDULA_DEVICE Nibbles quadrant_subtree(uint32_t rows) {
  Nibbles leaves;
  uint32_t node = 0;
  UNDULA_UNROLL
  for (uint32_t i = 0; i < 4; ++i) {
    // A leaf is two bits from each of two rows.
    const uint32_t pairs = rows >> leaf_shift(i) & 0x303;
    leaves.append((pairs | pairs >> 6) & 0xF);
    node |= min(pairs, 1U) << i;
  }
  return {node | leaves.bits << 4, min(node, 1U) + leaves.count};
}

// These are the nodes that one thread writes. Piece 0 is the square's own node, after those ancestors of
// which the square is the first occupied descendant. The other pieces are the subtrees of its quadrants.
struct SquareNodes {
  Nibbles pieces[5];
  uint32_t values = 0;
  uint32_t count = 0;  // the nodes in all pieces

  UNDULA_DEVICE explicit SquareNodes(const BlockToEncode& block) {
    uint32_t node = 0;
    UNDULA_UNROLL
    for (uint32_t half = 0; half < 2; ++half) {
      const QuadMasks masks = block.quad(8 * own_tile() + 2 * square_y() + half);
      uint32_t rows = 0;
      UNDULA_UNROLL
      for (uint32_t y = 0; y < 4; ++y) rows |= (masks.at[y] >> 8 * square_x() & 0xFF) << 8 * y;
      if (rows == 0) continue;
      values += count_ones(rows);
      UNDULA_UNROLL
      for (uint32_t quadrant = 2 * half; quadrant < 2 * half + 2; ++quadrant) {
        pieces[1 + quadrant] = quadrant_subtree(rows >> quadrant_shift(quadrant));
        node |= min(pieces[1 + quadrant].count, 1U) << quadrant;
        count += pieces[1 + quadrant].count;
      }
    }
    lead_with_ancestors(node);
    count += pieces[0].count;
  }

  // Adds the nodes to a tree that starts as zeros, from this nibble on.
  UNDULA_DEVICE void merge_into(uint32_t* tree, uint32_t nibble) const {
    UNDULA_UNROLL
    for (const Nibbles& piece : pieces) {
      const uint64_t bits = uint64_t(piece.bits) << 4 * (nibble % 8);
      if (piece.count > 0) atomic_or(tree + nibble / 8, uint32_t(bits));
      if (bits >> 32 != 0) atomic_or(tree + nibble / 8 + 1, uint32_t(bits >> 32));
      nibble += piece.count;
    }
  }

 private:
  UNDULA_DEVICE void lead_with_ancestors(uint32_t node) {
    // Bit s of `squares` says whether square s of this thread's tile is occupied.
    const uint32_t squares = uint32_t(ballot(node != 0) >> (lane() & ~(tile_threads - 1))) & 0xFFFF;
    if (node == 0) return;
    const uint32_t earlier = squares & ((1U << own_square()) - 1);
    const uint32_t first_sibling = own_square() & ~3U;
    if (earlier == 0) pieces[0].append(node_over<4>(squares));
    if (earlier >> first_sibling == 0) pieces[0].append(squares >> first_sibling & 0xF);
    pieces[0].append(node);
  }
};

}  // namespace undula::gpu::coders
