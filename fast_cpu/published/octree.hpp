// The level-major octree. Every depth is held as the levels are: a mask along z for each column (y, x). A
// vector then makes or takes the nodes of `width` neighbouring columns at one z, which is the stream's order.
#pragma once

#include "fast_cpu/published/quantizer.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

constexpr int octree_depths = 5;

template <int Distance>
HWY_INLINE void exchange(Words& first, Words& second, uint32_t lower) {
  const Words differing = (ShiftRight<Distance>(first) ^ second) & Set(words, lower);
  first = first ^ ShiftLeft<Distance>(differing);
  second = second ^ differing;
}

// The nodes of one depth: the masks of the four child columns (cx + 2 cy) of each of its columns.
struct Tier {
  static constexpr int most_columns = block_lines / 4;

  alignas(64) uint32_t child[4][most_columns];
  int vectors[most_columns / width];  // the first columns of those vectors that hold a node
  int vector_count;
  uint32_t layers;  // bit z: some column has a node there

  static constexpr int padded_columns(int depth) { return max(1 << 2 * depth, width); }

  // Calls visit(a child's mask here, its index among the columns of the next depth).
  template <class Visit>
  HWY_INLINE void for_each_child(int depth, Visit visit) {
    const int size = 1 << depth;
    for (int y = 0; y < size; ++y) {
      for (int x = 0; x < size; ++x) {
        UNDULA_UNROLL
        for (int c = 0; c < 4; ++c) visit(child[c][y * size + x], (2 * y + c / 2) * 2 * size + 2 * x + c % 2);
      }
    }
  }

  // Transposes each 4x4 matrix of bits across the four masks, and so is its own inverse. Nibble z / 2 of
  // child[2 (z % 2) + cz] is then half of the node at z.
  HWY_INLINE void turn(int column) {
    Words masks[4];
    UNDULA_UNROLL
    for (int c = 0; c < 4; ++c) masks[c] = Load(words, child[c] + column);
    exchange<1>(masks[0], masks[1], 0x55555555);
    exchange<1>(masks[2], masks[3], 0x55555555);
    exchange<2>(masks[0], masks[2], 0x33333333);
    exchange<2>(masks[1], masks[3], 0x33333333);
    UNDULA_UNROLL
    for (int c = 0; c < 4; ++c) Store(masks[c], words, child[c] + column);
  }

  HWY_INLINE void clear_children(int columns) {
    for (uint32_t* masks : child) std::memset(masks, 0, sizeof(uint32_t) * columns);
  }

  // From the masks of this depth's own columns.
  HWY_INLINE void find_nodes(int depth, const uint32_t* masks) {
    vector_count = 0;
    Words all = Zero(words);
    for (int column = 0; column < padded_columns(depth); column += width) {
      vectors[vector_count] = column;
      vector_count += any_set(Load(words, masks + column)) ? 1 : 0;
      all = all | Load(words, masks + column);
    }
    alignas(64) uint32_t lanes[width];
    Store(all, words, lanes);
    layers = 0;
    for (const uint32_t lane : lanes) layers |= lane;
  }
};

// Bit z of the result is bit 2z or bit 2z + 1.
HWY_INLINE Words halved(Words mask) {
  mask = (mask | ShiftRight<1>(mask)) & Set(words, 0x55555555);
  mask = (mask | ShiftRight<1>(mask)) & Set(words, 0x33333333);
  mask = (mask | ShiftRight<2>(mask)) & Set(words, 0x0F0F0F0F);
  mask = (mask | ShiftRight<4>(mask)) & Set(words, 0x00FF00FF);
  return (mask | ShiftRight<8>(mask)) & Set(words, 0x0000FFFF);
}

HWY_INLINE void build_tiers(const Masks& masks, Tier (&tiers)[octree_depths]) {
  alignas(64) uint32_t columns[Tier::most_columns];
  const uint32_t* finer = masks.line;
  for (int depth = octree_depths - 1; depth >= 0; --depth) {
    Tier& tier = tiers[depth];
    tier.clear_children(width);
    tier.for_each_child(depth, [&](uint32_t& mask, int index) HWY_ATTR { mask = finer[index]; });
    for (int column = 0; column < Tier::padded_columns(depth); column += width) {
      Words any = Zero(words);
      for (const uint32_t* child : tier.child) any = any | Load(words, child + column);
      Store(halved(any), words, columns + column);
      tier.turn(column);
    }
    tier.find_nodes(depth, columns);
    finer = columns;
  }
}

HWY_INLINE Words nodes_at(const Tier& tier, int column, int z) {
  const Words shift = Set(words, z / 2 * 4);
  const Words lower = (Load(words, tier.child[z % 2 * 2] + column) >> shift) & Set(words, 0xF);
  const Words upper = (Load(words, tier.child[z % 2 * 2 + 1] + column) >> shift) & Set(words, 0xF);
  return lower | ShiftLeft<4>(upper);
}

// Gives the number of nodes, and writes up to a vector past them.
HWY_NOINLINE inline uint32_t write_octree(const Masks& masks, uint8_t* out) {
  Tier tiers[octree_depths];
  build_tiers(masks, tiers);
  uint32_t count = 0;
  for (const Tier& tier : tiers) {
    for (uint32_t rest = tier.layers; rest != 0; rest &= rest - 1) {
      for (int i = 0; i < tier.vector_count; ++i) {
        const Words nodes = nodes_at(tier, tier.vectors[i], __builtin_ctz(rest));
        const uint32_t present = bits_of(words, nodes == Zero(words)) ^ all_lanes;
        StoreU(TruncateTo(bytes, compress_lanes(nodes, present)), bytes, out + count);
        count += count_ones(present);
      }
    }
  }
  return count;
}

// Gives the number of nodes that it took.
HWY_INLINE uint32_t take_nodes(const uint8_t* in, const uint32_t* columns, int column, int z, Tier& tier) {
  const WordMask present = TestBit(Load(words, columns + column), Set(words, 1U << z));
  const uint32_t bits = bits_of(words, present);
  const Words nodes = IfThenElseZero(present, expand_lanes(PromoteTo(words, LoadU(bytes, in)), bits));
  const Words shift = Set(words, z / 2 * 4);
  uint32_t* const lower = tier.child[z % 2 * 2] + column;
  uint32_t* const upper = tier.child[z % 2 * 2 + 1] + column;
  Store(Load(words, lower) | ((nodes & Set(words, 0xF)) << shift), words, lower);
  Store(Load(words, upper) | (ShiftRight<4>(nodes) << shift), words, upper);
  return count_ones(bits);
}

// False unless the tree has exactly `count` nodes. Reads up to a vector past them.
HWY_NOINLINE inline bool read_octree(const uint8_t* in, uint32_t count, Masks& masks) {
  uint32_t* const columns = masks.line;
  Store(Zero(words), words, columns);
  columns[0] = count > 0 ? 1 : 0;
  uint32_t taken = 0;
  for (int depth = 0; depth < octree_depths; ++depth) {
    Tier tier;
    tier.clear_children(Tier::padded_columns(depth));
    tier.find_nodes(depth, columns);
    for (uint32_t rest = tier.layers; rest != 0; rest &= rest - 1) {
      for (int i = 0; i < tier.vector_count; ++i) {
        taken += take_nodes(in + taken, columns, tier.vectors[i], __builtin_ctz(rest), tier);
        if (taken > count) return false;
      }
    }
    for (int i = 0; i < tier.vector_count; ++i) tier.turn(tier.vectors[i]);
    tier.for_each_child(depth, [&](uint32_t mask, int index) HWY_ATTR { columns[index] = mask; });
  }
  return taken == count;
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
