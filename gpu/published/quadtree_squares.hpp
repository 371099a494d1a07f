// `quadtree`. A tile has 16 threads, one for each square of side 8 in depth-first order, so a prefix sum of
// the lengths of their subtrees places every nibble. A wave then takes the values of its tiles in turn.
#pragma once

#include "gpu/published/pfor.hpp"
#include "gpu/published/tiles.hpp"

namespace undula::gpu::coders {

constexpr uint32_t tile_threads = 16;
constexpr uint32_t max_quadtree_nodes = 1 + 4 + 16 + 64 + 256;
constexpr uint32_t quadtree_batch = 2;

UNDULA_DEVICE uint32_t own_tile() { return thread() / tile_threads; }
UNDULA_DEVICE uint32_t own_square() { return thread() % tile_threads; }
// In units of 8, from the interleaved bits of the square's number.
UNDULA_DEVICE uint32_t square_x() { return (thread() & 1) | (thread() >> 1 & 2); }
UNDULA_DEVICE uint32_t square_y() { return (thread() >> 1 & 1) | (thread() >> 2 & 2); }

// A square's bits are two words of four rows, a byte to a row. These are the shifts to a quadrant in its
// word, and from there to a leaf.
UNDULA_SHARED constexpr uint32_t quadrant_shift(uint32_t quadrant) { return 4 * (quadrant % 2); }
UNDULA_SHARED constexpr uint32_t leaf_shift(uint32_t leaf) { return 16 * (leaf / 2) + 2 * (leaf % 2); }

// Calls `visit(first_lane, is_own)` for each tile of the wave.
template <class Visit>
UNDULA_DEVICE void for_each_wave_tile(Visit visit) {
  UNDULA_KEEP_LOOP
  for (uint32_t first = 0; first < lanes(); first += tile_threads)
    visit(int(first), lane() - first < tile_threads);
}

}  // namespace undula::gpu::coders
