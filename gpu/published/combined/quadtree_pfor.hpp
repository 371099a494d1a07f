// Coder of the parts `quadtree` and `pfor`, which is the codec `quadtree`, in both directions.
// Twin: reference_cpu/published/coders.cpp.
//
// Reads    the masks and values of one batch of rank 2 blocks, or their bodies
// Writes   their bodies, or their masks and values, in scratch
// Threads  one workgroup per block, and 16 threads per tile for its tree; a wave then takes the values of its
//          tiles, one tile after another
// LDS      the tree of each tile; the decoder also keeps the masks there
#pragma once

#include "gpu/published/significance/quadtree_decode.hpp"
#include "gpu/published/significance/quadtree_encode.hpp"
#include "gpu/published/tiles.hpp"
#include "gpu/published/values/pfor.hpp"

namespace undula::gpu::coders {

constexpr uint32_t quadtree_loads = 2;

// Calls visit(first_lane, is_own) in all lanes, for each tile of the wave. `is_own` says whether this thread
// belongs to the tile.
template <class Visit>
UNDULA_DEVICE void for_each_wave_tile(Visit visit) {
  UNDULA_KEEP_LOOP
  for (uint32_t first = 0; first < lanes(); first += tile_threads)
    visit(int(first), lane() - first < tile_threads);
}

struct QuadtreePforEncoder {
  static constexpr int threads = side * tile_threads;
  static constexpr int min_workgroups = 3;
  static constexpr uint32_t tree_words = divide_up(max_quadtree_nodes, 8U);
  struct Shared {
    uint32_t trees[side][tree_words];
    ScanShared<threads> count_scan, byte_scan;
  };

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const BlockToEncode& block) {
    const uint32_t table = tile_table_bytes(block.tiles);
    prefetch_all<threads>(block.values, block.count);
    Tile tile = block.count == 0 ? Tile{} : build_tree(shared, block);
    choose_layout(block, tile);
    const bool leads = own_square() == 0 && own_tile() < block.tiles;
    const uint32_t size = tile.front_bytes() + tile.layout.bytes(tile.exceptions);
    // The last thread of a tile adds its size, so that all of them get its start.
    const bool counts = own_square() == tile_threads - 1 && own_tile() < block.tiles;
    const Scanned placed = workgroup_exclusive_sum_once(shared.byte_scan, counts ? size : 0);
    const uint32_t start = table + placed.before;
    if (leads) store_bytes(block.bytes() + 2 * own_tile(), size, 2);
    if (own_tile() < block.tiles) write_front(shared, block, tile, block.bytes() + start);
    write_values(block, tile, start + tile.front_bytes());
    pad_to_word(block.bytes(), table + placed.total);
    return staged_size(table + placed.total, table);
  }

 private:
  // All threads of a tile hold the same copy of this.
  struct Tile {
    uint32_t tree_bytes, first_value, exceptions;
    Pfor layout;

    UNDULA_DEVICE uint32_t significance_bytes() const { return min(tree_bytes, tile_mask_bytes); }
    // A payload's front is its mode, its significance and, if there are values, the byte with their layout.
    UNDULA_DEVICE uint32_t front_bytes() const { return 1 + significance_bytes() + min(layout.count, 1U); }
  };

  // Builds the tile's tree in LDS. Of the layout, it sets only the count.
  UNDULA_DEVICE static Tile build_tree(Shared& shared, const BlockToEncode& block) {
    uint32_t* const tree = shared.trees[own_tile()];
    for (uint32_t i = own_square(); i < tree_words; i += tile_threads) tree[i] = 0;
    const SquareNodes nodes(block);
    // One prefix sum counts the nodes in the low half of a word, and the values in the high half.
    const uint32_t pair = nodes.count | nodes.values << 16;
    const uint32_t before = workgroup_exclusive_sum_once(shared.count_scan, pair).before;
    const Scanned in_tile = within_tile<tile_threads>(before, pair);
    if (nodes.count > 0) nodes.merge_into(tree, in_tile.before & 0xFFFF);
    return {.tree_bytes = divide_up(in_tile.total & 0xFFFF, 2U),
            .first_value = (before - in_tile.before) >> 16,
            .exceptions = 0,
            .layout = {in_tile.total >> 16, 0, 0, 0}};
  }

  UNDULA_DEVICE static void choose_layout(const BlockToEncode& block, Tile& tile) {
    WideCounts own = {};
    for_each_wave_tile([&](int first, bool is_own) {
      const ValueRange range = {0, shuffle(tile.layout.count, first)};
      if (range.end == 0) return;
      const WideCounts wide =
          count_wide<quadtree_loads>(block.values + shuffle(tile.first_value, first), range);
      if (is_own) own = wide;
    });
    tile.layout = shortest_pfor(tile.layout.count, own, tile_flag_unit);
    tile.exceptions = own.over(tile.layout.low);
  }

  UNDULA_DEVICE static void write_front(Shared& shared, const BlockToEncode& block, const Tile& tile,
                                        uint8_t* out) {
    const bool flat = tile.tree_bytes > tile_mask_bytes;
    if (own_square() == 0) out[0] = uint8_t(flat ? flat_quadtree : tile.tree_bytes);
    if (own_square() == 0 && tile.layout.count > 0) out[1 + tile.significance_bytes()] = tile.layout.byte();
    const uint8_t* const rows = view_as<uint8_t>(block.masks + side * own_tile());
    const uint8_t* const tree = view_as<uint8_t>(shared.trees[own_tile()]);
    UNDULA_KEEP_LOOP
    for (uint32_t i = own_square(); i < tile.significance_bytes(); i += tile_threads)
      out[1 + i] = flat ? rows[i] : tree[i];
  }

  UNDULA_DEVICE static void write_values(const BlockToEncode& block, const Tile& tile, uint32_t start) {
    for_each_wave_tile([&](int first, bool) {
      const uint32_t count = shuffle(tile.layout.count, first);
      if (count == 0) return;
      const Pfor layout = Pfor::of_byte(shuffle(uint32_t(tile.layout.byte()), first), count);
      const int32_t* const values = block.values + shuffle(tile.first_value, first);
      write_pfor<quadtree_loads>(block.bytes() + shuffle(start, first), layout, values, {0, count}, 0);
    });
  }
};

struct QuadtreePforDecoder {
  static constexpr int threads = side * tile_threads;
  static constexpr int min_workgroups = 4;
  struct Shared {
    uint32_t rows[side][side];
    UnpackedTree trees[side];
    ScanShared<threads> scan;
  };

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const BlockToDecode& block) {
    prefetch_all<threads>(block.bytes(), block.size);
    const TileBytes tile = locate_tile(block, own_tile());
    if (!tile.valid) return malformed;
    const uint32_t tree_end = read_quadtree(shared.trees[own_tile()], block.bytes() + tile.start, tile.size,
                                            shared.rows[own_tile()]);
    uint32_t marked = 0;
    UNDULA_UNROLL
    for (uint32_t y = own_square(); y < side; y += tile_threads) {
      block.masks[side * own_tile() + y] = shared.rows[own_tile()][y];
      marked += count_ones(shared.rows[own_tile()][y]);
    }
    const Scanned values = workgroup_exclusive_sum_once(shared.scan, marked);
    const uint32_t count = within_tile<tile_threads>(values.before, marked).total;
    const bool has_values = count > 0 && tree_end < tile.size;
    const uint32_t rest = read_values(block, {tile.start + tree_end, tile.size - tree_end, true},
                                      values.before, has_values ? count : 0);
    const bool valid =
        own_tile() >= block.tiles || (tree_end + rest == tile.size && has_values == (count > 0));
    return barrier_any(!valid) ? malformed : values.total;
  }

 private:
  // Returns the length of the layout and the values of this thread's tile, or `malformed`. It is 0 if the
  // tile has no values.
  UNDULA_DEVICE static uint32_t read_values(const BlockToDecode& block, TileBytes rest, uint32_t first_value,
                                            uint32_t count) {
    const uint32_t widths = count > 0 ? block.bytes()[rest.start] : 0;
    uint32_t own = 0;
    for_each_wave_tile([&](int first, bool is_own) {
      const Pfor layout = Pfor::of_byte(shuffle(widths, first), shuffle(count, first));
      if (layout.count == 0) return;
      const uint8_t* const in = block.bytes() + shuffle(rest.start + 1, first);
      const uint32_t room = shuffle(rest.size - 1, first);
      int32_t* const values = block.values + shuffle(first_value, first);
      const uint32_t bytes = read_pfor<uint8_t, quadtree_loads>(in, room, layout, values, {0, layout.count});
      if (is_own) own = 1 + bytes;
    });
    return own;
  }
};

}  // namespace undula::gpu::coders
