// The significance parts, which say where the nonzero levels are. Each has a file in significance/.
//
// A part gets the masks of one payload: 1,024 for a block of rank 3, and 32 for a tile. Bit i of a line's
// mask is set where its level i is not 0. A reader gets masks that are all zero, and throws if its bytes are
// malformed.
#pragma once

#include <vector>

#include "reference_cpu/published/bytes.hpp"

namespace undula::reference {

using Masks = std::span<uint32_t>;
using ConstMasks = std::span<const uint32_t>;

// Calls visit(i) for each bit i that is set, in rising order.
template <class Visit>
void for_each_one(uint32_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(lowest_one(bits));
}

void write_flat_masks(ByteWriter& out, ConstMasks masks);
void read_flat_masks(ByteReader& in, Masks masks);

void write_occupied_masks(ByteWriter& out, ConstMasks masks);
void read_occupied_masks(ByteReader& in, Masks masks);

// The octree takes only blocks of rank 3.
void write_octree(ByteWriter& out, ConstMasks masks);
void read_octree(ByteReader& in, Masks masks);

// Returns the nodes of a block's octree, in the order of the stream.
std::vector<uint8_t> octree_nodes(ConstMasks masks);

// The quadtree takes only tiles.
void write_quadtree(ByteWriter& out, ConstMasks masks);
void read_quadtree(ByteReader& in, Masks masks);

}  // namespace undula::reference
