// Significance part `octree`, from the masks to the mode and the nodes.
// Twin: reference_cpu/published/significance/octree.cpp.
//
// The occupancy of every row is known before any node is placed, so a single prefix sum serves all depths.
#pragma once

#include "gpu/published/significance/octree.hpp"

namespace undula::gpu::coders {

// Returns the occupancy of the parents of `Bits` places: bit i is set if bit 2 i or bit 2 i + 1 is.
template <uint32_t Bits>
UNDULA_DEVICE uint32_t merge_pairs(uint32_t occupancy) {
  uint32_t merged = (occupancy | occupancy >> 1) & 0x55555555;
  UNDULA_UNROLL
  for (uint32_t span = 1; 2 * span < Bits; span *= 2) {
    merged = (merged | merged >> span) & (0xFFFFFFFF / ((1U << 2 * span) + 1));
  }
  return merged;
}

UNDULA_DEVICE void clear_rows(OctreeShared& shared) {
  shared.rows[inner_rows + thread()] = 0;
  if (thread() < inner_rows) shared.rows[thread()] = thread() == 0 ? 1 : 0;
}

// Puts the leaves in LDS, and sets the occupancy of the rows at every depth.
UNDULA_DEVICE void mark_rows(OctreeShared& shared, LeafColumn column) {
  if (!wave_any(column.any() != 0)) return;
  // The transposition turns the occupancies of 16 columns (y, x) into those of 16 rows (z, y). So in this
  // function alone, row (z, y) belongs to thread 16 y + z.
  const uint32_t leaves = transpose_bits<leaf_side>(merge_pairs<side>(column.any()));
  column.masks_to_leaves();
  UNDULA_UNROLL
  for (uint32_t word = 0; word < 4; ++word) shared.own_column(word) = column.words[word];
  if (leaves == 0) return;
  const uint32_t z = thread() % leaf_side, y = thread() / leaf_side;
  const uint32_t fours = merge_pairs<16>(leaves), eights = merge_pairs<8>(fours);
  shared.rows[row_at(4, z, y)] = leaves;
  atomic_or(&shared.rows[row_at(3, z / 2, y / 2)], fours);
  atomic_or(&shared.rows[row_at(2, z / 4, y / 4)], eights);
  atomic_or(&shared.rows[row_at(1, z / 8, y / 8)], merge_pairs<4>(eights));
}

// Copies the occupied leaves of this thread's row into the tree, from byte `offset` on.
UNDULA_DEVICE void place_leaves(OctreeShared& shared, uint32_t occupancy, uint32_t offset) {
  const uint8_t* const leaves = shared.own_leaf_row();
  uint8_t* out = shared.nodes() + offset;
  UNDULA_UNROLL
  for (uint32_t first = 0; first < leaf_side; first += 8) {
    if (occupancy >> first == 0) return;
    uint8_t loaded[8];
    UNDULA_UNROLL
    for (uint32_t x = 0; x < 8; ++x) loaded[x] = leaves[4 * (first + x)];
    UNDULA_UNROLL
    for (uint32_t x = 0; x < 8; ++x) {
      if ((occupancy >> (first + x) & 1) != 0) *out++ = loaded[x];
    }
  }
}

// Writes the nodes of an inner row. Each takes two bits from the occupancy of each of the four rows under it.
UNDULA_DEVICE void place_inner_nodes(OctreeShared& shared, uint32_t row, uint32_t offset) {
  const uint32_t depth = uint32_t(bit_length(3 * row + 1) - 1) / 2;  // 3 first_row(d) + 1 is 4^d.
  const uint32_t index = row - first_row(depth);
  const uint32_t* const under =
      shared.rows + row_at(depth + 1, 2 * (index >> depth), 2 * (index & ((1U << depth) - 1)));
  // `near` has the rows of cz = 0 and `far` those of cz = 1, each with cy = 1 in its high half.
  const uint32_t near = under[0] | under[1] << 16;
  const uint32_t far = under[2U << depth] | under[(2U << depth) + 1] << 16;
  // These interleave the pairs of bits under the nodes of even x, and those under the nodes of odd x.
  const uint32_t even = select_bits(0x33333333, near, far << 2);
  const uint32_t odd = select_bits(0x33333333, near >> 2, far);
  uint8_t* out = shared.nodes() + offset;
  UNDULA_UNROLL
  for (uint32_t x = 0; x < leaf_side / 2; ++x) {
    // The pairs for (cy, cz) = 00, 01, 10 and 11 start at bits 0, 2, 16 and 18, and belong at 0, 4, 2 and 6.
    const uint32_t pairs = (x % 2 == 0 ? even : odd) >> 4 * (x / 2);
    const uint32_t by_z = (pairs & 0x30003) | (pairs & 0xC000C) << 2;
    if (by_z != 0) *out++ = uint8_t(by_z | by_z >> 14);
  }
}

// Writes the mode and the significance of a block that has values, and returns `octree_end`. It passes a
// barrier, so what the workgroup wrote to LDS before the call is visible after it.
UNDULA_DEVICE uint32_t write_octree(OctreeShared& shared, const BlockToEncode& block, LeafColumn column) {
  clear_rows(shared);
  barrier();
  mark_rows(shared, column);
  barrier();
  // The last threads have the sparsest leaves, so they take the inner rows too.
  const uint32_t inner_row = thread() - (quad_threads - inner_rows);
  const uint32_t inner = inner_row < inner_rows ? shared.rows[inner_row] : 0;
  const uint32_t leaves = shared.rows[inner_rows + thread()];
  const Scanned nodes =
      workgroup_exclusive_sum_once(shared.scan, count_ones(inner) | count_ones(leaves) << 16);
  const uint32_t inner_nodes = nodes.total & 0xFFFF;
  const uint32_t mode = min(inner_nodes + (nodes.total >> 16), flat_octree);
  if (thread() == 0) block.body[0] = mode;
  if (mode == flat_octree) {
    for (uint32_t line = thread(); line < block_lines; line += quad_threads)
      block.body[1 + line] = block.masks[line];
    return octree_end(mode);
  }
  place_leaves(shared, leaves, inner_nodes + (nodes.before >> 16));
  if (inner != 0) place_inner_nodes(shared, inner_row, nodes.before & 0xFFFF);
  pad_to_word(shared.nodes(), mode);
  barrier();
  UNDULA_KEEP_LOOP
  for (uint32_t i = thread(); 4 * i < mode; i += quad_threads) block.body[1 + i] = shared.tree[i];
  return octree_end(mode);
}

}  // namespace undula::gpu::coders
