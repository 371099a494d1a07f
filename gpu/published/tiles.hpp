// The body of a rank 2 block has a length of two bytes for each tile, and then the tiles' payloads.
// Twin: `write_tiles` and `read_tiles` in reference_cpu/published/coders.cpp.
#pragma once

#include "gpu/published/bytes.hpp"

namespace undula::gpu::coders {

UNDULA_DEVICE uint32_t tile_table_bytes(uint32_t tiles) { return 2 * tiles; }

struct TileBytes {
  uint32_t start, size;  // A tile that the block lacks has a size of 0.
  bool valid;            // whether the lengths add up to the body; all threads agree on this
};

// Every wave works out the whole table, which spares a barrier.
UNDULA_DEVICE TileBytes locate_tile(const BlockToDecode& block, uint32_t tile) {
  const uint32_t table = tile_table_bytes(block.tiles);
  if (table > block.size) return {0, 0, false};
  const uint32_t size = lane() < block.tiles ? load_bytes(block.bytes() + 2 * lane(), 2) : 0;
  const uint32_t end = table + wave_inclusive_sum(size);
  return {shuffle(end - size, int(tile)), shuffle(size, int(tile)), block.ends_at(shuffle(end, side - 1))};
}

// Turns a thread's prefix sum over the workgroup into one over the `Span` neighbouring threads that share its
// tile.
template <int Span>
UNDULA_DEVICE Scanned within_tile(uint32_t before, uint32_t own) {
  const uint32_t start = shuffle(before, lane_index() & ~(Span - 1));
  return {before - start, shuffle(before + own, lane_index() | (Span - 1)) - start};
}

}  // namespace undula::gpu::coders
