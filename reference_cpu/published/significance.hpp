// The significance coders, which say where the nonzero levels are. Bit i of a line's mask is set where its
// level i is not 0. Readers take masks that are all zero.
#pragma once

#include <vector>

#include "reference_cpu/published/bytes.hpp"

namespace undula::reference {

using Masks = std::span<uint32_t>;
using ConstMasks = std::span<const uint32_t>;

void write_flat_masks(ByteWriter& out, ConstMasks masks);
void read_flat_masks(ByteReader& in, Masks masks);

// One bit per line, then the masks of the occupied lines.
void write_occupied_masks(ByteWriter& out, ConstMasks masks);
void read_occupied_masks(ByteReader& in, Masks masks);

// A block: the mode, the tree or the flat masks, and padding to a word.
void write_octree(ByteWriter& out, ConstMasks masks);
void read_octree(ByteReader& in, Masks masks);

// A tile: the mode, then the tree or the flat masks.
void write_quadtree(ByteWriter& out, ConstMasks masks);
void read_quadtree(ByteReader& in, Masks masks);

// The nodes of a block's octree in the stream's order.
std::vector<uint8_t> level_major_octree(ConstMasks masks);

// The cross-check, which shares no code with the above: the same nodes depth first, and their reordering.
std::vector<uint8_t> depth_first_octree(ConstMasks masks);
std::vector<uint8_t> to_level_major(std::span<const uint8_t> depth_first);

}  // namespace undula::reference
