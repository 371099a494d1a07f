#pragma once

#include "gpu/published/quadtree_squares.hpp"

namespace undula::gpu::coders {

// Up to eight nodes in the stream's order. Empty nodes are not part of a tree.
struct Nibbles {
  uint32_t bits = 0, count = 0;

  UNDULA_DEVICE void append(uint32_t node) {
    bits |= node << 4 * count;
    count += min(node, 1U);
  }
};

// The node over four fields of `Bits` bits.
template <uint32_t Bits>
UNDULA_DEVICE uint32_t node_over(uint32_t fields) {
  uint32_t node = 0;
  UNDULA_UNROLL
  for (uint32_t i = 0; i < 4; ++i) node |= min(fields >> Bits * i & ((1U << Bits) - 1), 1U) << i;
  return node;
}

UNDULA_DEVICE Nibbles quadrant_subtree(uint32_t rows) {
  Nibbles leaves;
  uint32_t node = 0;
  UNDULA_UNROLL
  for (uint32_t i = 0; i < 4; ++i) {
    const uint32_t pairs = rows >> leaf_shift(i) & 0x303;
    leaves.append((pairs | pairs >> 6) & 0xF);
    node |= min(pairs, 1U) << i;
  }
  return {node | leaves.bits << 4, min(node, 1U) + leaves.count};
}

// A square's nodes, led by the ancestors of which it is the first occupied descendant.
struct SquareNodes {
  Nibbles parts[5];
  uint32_t values = 0, count = 0;

  UNDULA_DEVICE explicit SquareNodes(const EncodeSlot& local) {
    uint32_t node = 0;
    UNDULA_UNROLL
    for (uint32_t half = 0; half < 2; ++half) {
      const Masks masks = local.quad(8 * own_tile() + 2 * square_y() + half);
      uint32_t rows = 0;
      UNDULA_UNROLL
      for (uint32_t y = 0; y < 4; ++y) rows |= (masks.at[y] >> 8 * square_x() & 0xFF) << 8 * y;
      if (rows == 0) continue;
      values += count_ones(rows);
      UNDULA_UNROLL
      for (uint32_t quadrant = 2 * half; quadrant < 2 * half + 2; ++quadrant) {
        parts[1 + quadrant] = quadrant_subtree(rows >> quadrant_shift(quadrant));
        node |= min(parts[1 + quadrant].count, 1U) << quadrant;
        count += parts[1 + quadrant].count;
      }
    }
    lead_with_ancestors(node);
    count += parts[0].count;
  }

  UNDULA_DEVICE void merge_into(uint32_t* tree, uint32_t nibble) const {
    UNDULA_UNROLL
    for (const Nibbles& part : parts) {
      const uint64_t bits = uint64_t(part.bits) << 4 * (nibble % 8);
      if (part.count > 0) atomic_or(tree + nibble / 8, uint32_t(bits));
      if (bits >> 32 != 0) atomic_or(tree + nibble / 8 + 1, uint32_t(bits >> 32));
      nibble += part.count;
    }
  }

 private:
  UNDULA_DEVICE void lead_with_ancestors(uint32_t node) {
    const uint32_t squares = uint32_t(ballot(node != 0) >> (lane() & ~(tile_threads - 1))) & 0xFFFF;
    if (node == 0) return;
    const uint32_t earlier = squares & ((1U << own_square()) - 1), siblings = own_square() & ~3U;
    if (earlier == 0) parts[0].append(node_over<4>(squares));
    if (earlier >> siblings == 0) parts[0].append(squares >> siblings & 0xF);
    parts[0].append(node);
  }
};

struct QuadtreeEncoder {
  static constexpr int threads = side * tile_threads;
  static constexpr int min_workgroups = 3;
  static constexpr uint32_t tree_words = divide_up(max_quadtree_nodes, 8U);
  struct Shared {
    uint32_t trees[side][tree_words];
    ScanShared<threads> count_scan, byte_scan;
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const EncodeSlot& local) {
    const uint32_t table = tile_table_bytes(local.tiles);
    prefetch_all<threads>(local.values, local.count);
    Tile tile = local.count == 0 ? Tile{} : build_tree(shared, local);
    plan_values(local, tile);
    const bool leads = own_square() == 0 && own_tile() < local.tiles;
    const uint32_t size = tile.preamble_bytes() + tile.layout.bytes(tile.exceptions);
    // The last thread of a tile adds its size, so that all of them get its start.
    const bool counts = own_square() == tile_threads - 1 && own_tile() < local.tiles;
    const Scanned placed = workgroup_exclusive_sum_once(shared.byte_scan, counts ? size : 0);
    const uint32_t start = table + placed.before;
    if (leads) store_bytes(local.bytes() + 2 * own_tile(), size, 2);
    if (own_tile() < local.tiles) write_preamble(shared, local, tile, local.bytes() + start);
    write_values(local, tile, start + tile.preamble_bytes());
    pad_to_word(local.bytes(), table + placed.total);
    return size_of(table + placed.total, table);
  }

 private:
  // The same in all threads of a tile.
  struct Tile {
    uint32_t tree_bytes, first_value, exceptions;
    Pfor layout;

    UNDULA_DEVICE uint32_t significance_bytes() const { return min(tree_bytes, tile_mask_bytes); }
    UNDULA_DEVICE uint32_t preamble_bytes() const { return 1 + significance_bytes() + min(layout.count, 1U); }
  };

  UNDULA_DEVICE static Tile build_tree(Shared& shared, const EncodeSlot& local) {
    uint32_t* const tree = shared.trees[own_tile()];
    for (uint32_t i = own_square(); i < tree_words; i += tile_threads) tree[i] = 0;
    const SquareNodes nodes(local);
    const uint32_t pair = nodes.count | nodes.values << 16;
    const uint32_t before = workgroup_exclusive_sum_once(shared.count_scan, pair).before;
    const Scanned in_tile = within_tile<tile_threads>(before, pair);
    if (nodes.count > 0) nodes.merge_into(tree, in_tile.before & 0xFFFF);
    return {divide_up(in_tile.total & 0xFFFF, 2U),
            (before - in_tile.before) >> 16,
            0,
            {in_tile.total >> 16, 0, 0, 0}};
  }

  UNDULA_DEVICE static void plan_values(const EncodeSlot& local, Tile& tile) {
    WideCounts own = {};
    for_each_wave_tile([&](int first, bool is_own) {
      const Range range = {0, shuffle(tile.layout.count, first)};
      if (range.end == 0) return;
      const WideCounts wide =
          count_wide<quadtree_batch>(local.values + shuffle(tile.first_value, first), range);
      if (is_own) own = wide;
    });
    tile.layout = Pfor::shortest(tile.layout.count, own, quadtree_flag_unit);
    tile.exceptions = own.over(tile.layout.low);
  }

  // The mode, the significance and the widths.
  UNDULA_DEVICE static void write_preamble(Shared& shared, const EncodeSlot& local, const Tile& tile,
                                           uint8_t* out) {
    const bool flat = tile.tree_bytes > tile_mask_bytes;
    if (own_square() == 0) out[0] = uint8_t(flat ? flat_quadtree : tile.tree_bytes);
    if (own_square() == 0 && tile.layout.count > 0) out[1 + tile.significance_bytes()] = tile.layout.byte();
    const uint8_t* const rows = view_as<uint8_t>(local.masks + side * own_tile());
    const uint8_t* const tree = view_as<uint8_t>(shared.trees[own_tile()]);
    UNDULA_KEEP_LOOP
    for (uint32_t i = own_square(); i < tile.significance_bytes(); i += tile_threads)
      out[1 + i] = flat ? rows[i] : tree[i];
  }

  UNDULA_DEVICE static void write_values(const EncodeSlot& local, const Tile& tile, uint32_t start) {
    for_each_wave_tile([&](int first, bool) {
      const uint32_t count = shuffle(tile.layout.count, first);
      if (count == 0) return;
      const Pfor layout = Pfor::of_byte(shuffle(uint32_t(tile.layout.byte()), first), count);
      const int32_t* const values = local.values + shuffle(tile.first_value, first);
      write_pfor<quadtree_batch>(local.bytes() + shuffle(start, first), layout, values, {0, count}, 0);
    });
  }
};

}  // namespace undula::gpu::coders
