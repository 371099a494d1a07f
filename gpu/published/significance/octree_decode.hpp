// Significance part `octree`, from the nodes to the masks.
// Twin: reference_cpu/published/significance/octree.cpp.
//
// An entry of `rows` has the row's occupancy in its low half, and the offset of its first node in the high
// half.
//
// Offsets follow from counts of bits, so they stay within `tree` whatever it holds. A tree that reaches past
// the bytes that were copied there has more nodes than its mode says, and is refused for that.
#pragma once

#include "gpu/published/significance/octree.hpp"

namespace undula::gpu::coders {

// Returns the occupancy of a row, which takes two bits from each node of its parent row.
template <uint32_t Depth>
UNDULA_DEVICE uint32_t occupancy_from_parents(OctreeShared& shared, uint32_t index) {
  const uint32_t z = index >> Depth, y = index % (1 << Depth);
  const uint32_t parents = shared.rows[row_at(Depth - 1, z / 2, y / 2)];
  if ((parents & 0xFFFF) == 0) return 0;
  const uint32_t shift = 2 * (y % 2) + 4 * (z % 2);
  const uint8_t* node = shared.nodes() + (parents >> 16);
  uint32_t shifted = 0;
  UNDULA_UNROLL
  for (uint32_t x = 0; x < 1 << (Depth - 1); ++x) {
    if ((parents >> x & 1) != 0) shifted += (*node++ & 3U << shift) << 2 * x;
  }
  return shifted >> shift;
}

// One wave fills in the rows of a depth. It gets the number of nodes at lesser depths, and returns that
// number with this depth's nodes added.
template <uint32_t Depth>
UNDULA_DEVICE uint32_t locate_rows(OctreeShared& shared, uint32_t nodes) {
  constexpr uint32_t rows = 1 << 2 * Depth;
  wave_sync();
  for (uint32_t first = 0; first < rows; first += lanes()) {
    const uint32_t index = first + lane();
    const uint32_t occupancy = index < rows ? occupancy_from_parents<Depth>(shared, index) : 0;
    const uint32_t through = nodes + wave_inclusive_sum(count_ones(occupancy));
    if (index < rows)
      shared.rows[first_row(Depth) + index] = occupancy | (through - count_ones(occupancy)) << 16;
    nodes = shuffle(through, wave_width() - 1);
  }
  return nodes;
}

// One wave fills in all inner rows, and leaves the number of inner nodes in the entry after them.
UNDULA_DEVICE void locate_inner_rows(OctreeShared& shared) {
  if (lane() == 0) shared.rows[0] = 1;
  const uint32_t nodes = locate_rows<3>(shared, locate_rows<2>(shared, locate_rows<1>(shared, 1)));
  if (lane() == 0) shared.rows[inner_rows] = nodes;
}

// Copies the leaves of this thread's row out of the tree, from byte `offset` on.
UNDULA_DEVICE void spread_leaves(OctreeShared& shared, uint32_t occupancy, uint32_t offset) {
  uint8_t* const leaves = shared.own_leaf_row();
  const uint8_t* node = shared.nodes() + offset;
  UNDULA_UNROLL
  for (uint32_t first = 0; first < leaf_side; first += 8) {
    if (occupancy >> first == 0) return;
    uint8_t loaded[8];
    UNDULA_UNROLL
    for (uint32_t x = 0; x < 8; ++x) loaded[x] = (occupancy >> (first + x) & 1) != 0 ? *node++ : 0;
    UNDULA_UNROLL
    for (uint32_t x = 0; x < 8; ++x) leaves[4 * (first + x)] = loaded[x];
  }
}

// Returns false if the tree does not have `mode` nodes.
UNDULA_DEVICE bool read_leaves(OctreeShared& shared, uint32_t mode, LeafColumn& column) {
  const uint32_t occupancy = occupancy_from_parents<leaf_depth>(shared, thread());
  const Scanned leaves = workgroup_exclusive_sum_once(shared.scan, count_ones(occupancy));
  const uint32_t inner_nodes = shared.rows[inner_rows];
  if (inner_nodes + leaves.total != mode) return false;
  spread_leaves(shared, occupancy, inner_nodes + leaves.before);
  barrier();
  UNDULA_UNROLL
  for (uint32_t word = 0; word < 4; ++word) column.words[word] = shared.own_column(word);
  column.leaves_to_masks();
  return true;
}

UNDULA_DEVICE bool octree_fits(const BlockToDecode& block, uint32_t mode) {
  return mode <= flat_octree && octree_end(mode) <= block.size;
}

// Writes the masks to scratch, and leaves this thread's in `column`. Returns false if the tree is malformed.
// The mode must pass `octree_fits`. One wave descends the inner depths, and meanwhile each of the other waves
// calls other_work(wave).
template <class Work>
UNDULA_DEVICE bool read_octree(OctreeShared& shared, const BlockToDecode& block, uint32_t mode,
                               LeafColumn& column, Work other_work) {
  UNDULA_KEEP_LOOP
  for (uint32_t i = thread(); 4 * i < mode; i += quad_threads) shared.tree[i] = block.body[1 + i];
  UNDULA_UNROLL
  for (uint32_t word = 0; word < 4; ++word) shared.own_column(word) = 0;
  barrier();
  const bool has_nodes = mode > 0 && mode < flat_octree;
  if (const uint32_t wave = own_wave(); wave != 0) {
    other_work(wave);
  } else if (has_nodes) {
    locate_inner_rows(shared);
  }
  barrier();
  column = mode == flat_octree ? LeafColumn::load(shared.tree) : LeafColumn{};
  if (has_nodes && !read_leaves(shared, mode, column)) return false;
  column.store(block.masks);
  return true;
}

}  // namespace undula::gpu::coders
