// The body of a rank 2 block: a u16 length for each tile, then the tiles' payloads.
#pragma once

#include "gpu/published/bytes.hpp"

namespace undula::gpu::coders {

UNDULA_DEVICE uint32_t tile_table_bytes(uint32_t tiles) { return 2 * tiles; }

struct TileBytes {
  uint32_t start, size;  // no bytes for a tile that the block lacks
  bool valid;            // the lengths add up to the body; the same for all threads
};

// Every wave works out the whole table, which spares a barrier.
UNDULA_DEVICE TileBytes locate_tile(const DecodeSlot& local, uint32_t tile) {
  const uint32_t table = tile_table_bytes(local.tiles);
  if (table > local.size) return {0, 0, false};
  const uint32_t size = lane() < local.tiles ? load_bytes(local.bytes() + 2 * lane(), 2) : 0;
  const uint32_t end = table + wave_inclusive_sum(size);
  return {shuffle(end - size, int(tile)), shuffle(size, int(tile)), local.ends_at(shuffle(end, side - 1))};
}

// Turns a thread's place in the group's scan into its place among the `Span` neighbours that share its tile.
template <int Span>
UNDULA_DEVICE Scanned within_tile(uint32_t before, uint32_t own) {
  const uint32_t start = shuffle(before, lane_index() & ~(Span - 1));
  return {before - start, shuffle(before + own, lane_index() | (Span - 1)) - start};
}

}  // namespace undula::gpu::coders
