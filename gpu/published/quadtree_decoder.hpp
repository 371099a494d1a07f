#pragma once

#include "gpu/published/quadtree_squares.hpp"

namespace undula::gpu::coders {

// A tile's tree with a byte for each node. Positions follow from counts of bits, so they stay in bounds
// whatever it holds. A walk that passes the nodes which were copied in is refused for its length.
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

  // Steps over the leaves without reading them. Gives the position of this thread's square, which is 0 if it
  // is empty, and the number of nodes.
  UNDULA_DEVICE Scanned find_square() const {
    uint32_t own = 0, next = 1;
    for (uint32_t quarters = node(0); quarters != 0; quarters &= quarters - 1) {
      const uint32_t squares = node(next++);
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

struct QuadtreeDecoder {
  static constexpr int threads = side * tile_threads;
  static constexpr int min_workgroups = 4;
  struct Shared {
    uint32_t rows[side][side];
    UnpackedTree trees[side];
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const DecodeSlot& local) {
    prefetch_all<threads>(local.bytes(), local.size);
    const TileBytes tile = locate_tile(local, own_tile());
    if (!tile.valid) return malformed;
    const uint32_t head = read_significance(shared, local.bytes() + tile.start, tile.size);
    uint32_t marked = 0;
    UNDULA_UNROLL
    for (uint32_t y = own_square(); y < side; y += tile_threads) {
      local.masks[side * own_tile() + y] = shared.rows[own_tile()][y];
      marked += count_ones(shared.rows[own_tile()][y]);
    }
    const Scanned values = workgroup_exclusive_sum_once(shared.scan, marked);
    const uint32_t count = within_tile<tile_threads>(values.before, marked).total;
    const bool has_values = count > 0 && head < tile.size;
    const uint32_t rest = read_values(local, {tile.start + head, tile.size - head, true}, values.before,
                                      has_values ? count : 0);
    const bool valid = own_tile() >= local.tiles || (head + rest == tile.size && has_values == (count > 0));
    return barrier_any(!valid) ? malformed : values.total;
  }

 private:
  // Sets the tile's rows, and returns the length of its mode and significance, or `malformed`.
  UNDULA_DEVICE static uint32_t read_significance(Shared& shared, const uint8_t* in, uint32_t size) {
    const uint32_t mode = size > 0 ? in[0] : 0;
    const bool flat = mode == flat_quadtree;
    const uint32_t bytes = flat ? tile_mask_bytes : mode;
    const bool fits = bytes <= tile_mask_bytes && bytes < size;
    const bool has_nodes = fits && !flat && bytes > 0;
    UnpackedTree& tree = shared.trees[own_tile()];
    uint32_t* const rows = shared.rows[own_tile()];
    if (has_nodes) tree.fill(in + 1, bytes);
    wave_sync();
    const Scanned walk = has_nodes ? tree.find_square() : Scanned{0, 2 * bytes};
    if (fits && flat) {
      for (uint32_t y = own_square(); y < side; y += tile_threads) rows[y] = load_bytes(in + 1 + 4 * y, 4);
    } else {
      tree.expand_square(walk.before, rows);
    }
    wave_sync();
    return fits && divide_up(walk.total, 2U) == bytes ? 1 + bytes : malformed;
  }

  // Returns the length of the widths and values of this thread's tile: 0 without values, or `malformed`.
  UNDULA_DEVICE static uint32_t read_values(const DecodeSlot& local, TileBytes rest, uint32_t first_value,
                                            uint32_t count) {
    const uint32_t widths = count > 0 ? local.bytes()[rest.start] : 0;
    uint32_t own = 0;
    for_each_wave_tile([&](int first, bool is_own) {
      const Pfor layout = Pfor::of_byte(shuffle(widths, first), shuffle(count, first));
      if (layout.count == 0) return;
      const uint8_t* const in = local.bytes() + shuffle(rest.start + 1, first);
      const uint32_t room = shuffle(rest.size - 1, first);
      int32_t* const values = local.values + shuffle(first_value, first);
      const uint32_t bytes = read_pfor<uint8_t, quadtree_batch>(in, room, layout, values, {0, layout.count});
      if (is_own) own = 1 + bytes;
    });
    return own;
  }
};

}  // namespace undula::gpu::coders
