// Significance part `quadtree`: what quadtree_encode.hpp and quadtree_decode.hpp share.
// Twin: reference_cpu/published/significance/quadtree.cpp.
//
// A tile has 16 threads, one for each square of side 8, in depth-first order. A prefix sum of the lengths of
// their subtrees therefore places every node. A tile has four quarters of side 16, and each of those has four
// squares. A square has four quadrants of side 4, and each of those has four leaves of side 2.
#pragma once

#include "gpu/published/bytes.hpp"

namespace undula::gpu::coders {

constexpr uint32_t tile_threads = 16;

UNDULA_DEVICE uint32_t own_tile() { return thread() / tile_threads; }
UNDULA_DEVICE uint32_t own_square() { return thread() % tile_threads; }
// The square's number interleaves the bits of its two coordinates, which are in units of 8.
UNDULA_DEVICE uint32_t square_x() { return (thread() & 1) | (thread() >> 1 & 2); }
UNDULA_DEVICE uint32_t square_y() { return (thread() >> 1 & 1) | (thread() >> 2 & 2); }

// A square's bits are two words of four rows each, with a byte for each row. These are the shifts from the
// start of a word to a quadrant, and from there to a leaf.
UNDULA_SHARED constexpr uint32_t quadrant_shift(uint32_t quadrant) { return 4 * (quadrant % 2); }
UNDULA_SHARED constexpr uint32_t leaf_shift(uint32_t leaf) { return 16 * (leaf / 2) + 2 * (leaf % 2); }

}  // namespace undula::gpu::coders
