// Stage: coder, significance part `octree`. Twin: reference_cpu/published/significance/octree.cpp.
//
// Every depth of the tree is held as the levels are, with a mask along z for each column (y, x). A vector
// then holds the nodes of `width` neighbouring columns at one z, which is the order of the stream.
#pragma once

#include "fast_cpu/published/quantizer.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

constexpr int octree_depths = 5;

// Exchanges the bits of `second` that `lower` selects with the bits of `first` that lie `Distance` higher.
template <int Distance>
HWY_INLINE void exchange(Words& first, Words& second, uint32_t lower) {
  const Words differing = (ShiftRight<Distance>(first) ^ second) & Set(words, lower);
  first = first ^ ShiftLeft<Distance>(differing);
  second = second ^ differing;
}

// This holds the nodes of one depth. For each of its columns, it has the masks of the four columns of
// children, which are numbered cx + 2 cy.
struct DepthNodes {
  static constexpr int max_columns = block_lines / 4;

  alignas(64) uint32_t child[4][max_columns];
  int vectors[max_columns / width];  // the first column of each vector that holds a node
  int vector_count;
  uint32_t layers;  // Bit z is set if any column has a node at z.

  static constexpr int padded_columns(int depth) { return max(1 << 2 * depth, width); }

  // Calls visit(mask, index) with the mask of each column of children, and its index in the next depth.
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

  // Turns the masks of children into nodes, or back. It transposes each 4x4 matrix of bits across the four
  // masks, and so is its own inverse. Nibble z / 2 of child[2 (z % 2) + cz] is then half of the node at z.
  HWY_INLINE void transpose_bits(int column) {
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

  // Sets `vectors` and `layers`, from the masks of this depth's own columns.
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

// Returns the mask of the parents. Its bit z is set if bit 2 z or bit 2 z + 1 of `mask` is.
HWY_INLINE Words parent_mask(Words mask) {
  mask = (mask | ShiftRight<1>(mask)) & Set(words, 0x55555555);
  mask = (mask | ShiftRight<1>(mask)) & Set(words, 0x33333333);
  mask = (mask | ShiftRight<2>(mask)) & Set(words, 0x0F0F0F0F);
  mask = (mask | ShiftRight<4>(mask)) & Set(words, 0x00FF00FF);
  return (mask | ShiftRight<8>(mask)) & Set(words, 0x0000FFFF);
}

// Builds the nodes of all depths, from the leaves up.
HWY_INLINE void build_depths(const Masks& masks, DepthNodes (&depths)[octree_depths]) {
  alignas(64) uint32_t columns[DepthNodes::max_columns];
  const uint32_t* finer = masks.line;
  for (int depth = octree_depths - 1; depth >= 0; --depth) {
    DepthNodes& at_depth = depths[depth];
    at_depth.clear_children(width);
    at_depth.for_each_child(depth, [&](uint32_t& mask, int index) HWY_ATTR { mask = finer[index]; });
    for (int column = 0; column < DepthNodes::padded_columns(depth); column += width) {
      Words any = Zero(words);
      for (const uint32_t* child : at_depth.child) any = any | Load(words, child + column);
      Store(parent_mask(any), words, columns + column);
      at_depth.transpose_bits(column);
    }
    at_depth.find_nodes(depth, columns);
    finer = columns;
  }
}

// Returns the nodes of a vector of columns at z, with 0 where there is none.
HWY_INLINE Words nodes_at(const DepthNodes& at_depth, int column, int z) {
  const Words shift = Set(words, z / 2 * 4);
  const Words lower = (Load(words, at_depth.child[z % 2 * 2] + column) >> shift) & Set(words, 0xF);
  const Words upper = (Load(words, at_depth.child[z % 2 * 2 + 1] + column) >> shift) & Set(words, 0xF);
  return lower | ShiftLeft<4>(upper);
}

// Returns the number of nodes, and writes up to a vector past them.
HWY_NOINLINE inline uint32_t write_octree(const Masks& masks, uint8_t* out) {
  DepthNodes depths[octree_depths];
  build_depths(masks, depths);
  uint32_t count = 0;
  for (const DepthNodes& at_depth : depths) {
    for (uint32_t rest = at_depth.layers; rest != 0; rest &= rest - 1) {
      for (int i = 0; i < at_depth.vector_count; ++i) {
        const Words nodes = nodes_at(at_depth, at_depth.vectors[i], __builtin_ctz(rest));
        const uint32_t present = bits_of(words, nodes == Zero(words)) ^ all_lanes;
        StoreU(TruncateTo(bytes, compress_lanes(nodes, present)), bytes, out + count);
        count += count_ones(present);
      }
    }
  }
  return count;
}

// Reads the nodes of a vector of columns at z, and returns their number.
HWY_INLINE uint32_t read_nodes(const uint8_t* in, const uint32_t* columns, int column, int z,
                               DepthNodes& at_depth) {
  const WordMask present = TestBit(Load(words, columns + column), Set(words, 1U << z));
  const uint32_t bits = bits_of(words, present);
  const Words nodes = IfThenElseZero(present, expand_lanes(PromoteTo(words, LoadU(bytes, in)), bits));
  const Words shift = Set(words, z / 2 * 4);
  uint32_t* const lower = at_depth.child[z % 2 * 2] + column;
  uint32_t* const upper = at_depth.child[z % 2 * 2 + 1] + column;
  Store(Load(words, lower) | ((nodes & Set(words, 0xF)) << shift), words, lower);
  Store(Load(words, upper) | (ShiftRight<4>(nodes) << shift), words, upper);
  return count_ones(bits);
}

// Returns false unless the tree has exactly `count` nodes. Reads up to a vector past them.
HWY_NOINLINE inline bool read_octree(const uint8_t* in, uint32_t count, Masks& masks) {
  // Each depth leaves the masks of the next one here, and the last leaves those of the levels.
  uint32_t* const columns = masks.line;
  Store(Zero(words), words, columns);
  columns[0] = count > 0 ? 1 : 0;
  uint32_t done = 0;
  for (int depth = 0; depth < octree_depths; ++depth) {
    DepthNodes at_depth;
    at_depth.clear_children(DepthNodes::padded_columns(depth));
    at_depth.find_nodes(depth, columns);
    for (uint32_t rest = at_depth.layers; rest != 0; rest &= rest - 1) {
      for (int i = 0; i < at_depth.vector_count; ++i) {
        done += read_nodes(in + done, columns, at_depth.vectors[i], __builtin_ctz(rest), at_depth);
        if (done > count) return false;
      }
    }
    for (int i = 0; i < at_depth.vector_count; ++i) at_depth.transpose_bits(at_depth.vectors[i]);
    at_depth.for_each_child(depth, [&](uint32_t mask, int index) HWY_ATTR { columns[index] = mask; });
  }
  return done == count;
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
