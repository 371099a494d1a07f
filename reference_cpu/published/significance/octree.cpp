// Significance part `octree`: a mode, the nodes of the tree or else the flat masks, and padding to a word.
//
// A node is a byte with bit cx + 2 cy + 4 cz set for each child that holds a nonzero level. Depth d has 2^d
// places for nodes along each axis, and the children of depth 4 are the levels themselves.
#include <algorithm>
#include <array>

#include "reference_cpu/published/significance.hpp"

namespace undula::reference {
namespace {

constexpr int depths = 5;

// This is the place of a node among those of its depth. Its index counts the places with x fastest.
struct NodePlace {
  int z, y, x;

  static NodePlace at(int depth, int index) {
    const int size = 1 << depth;
    return {index / size / size, index / size % size, index % size};
  }
  int index(int depth) const {
    const int size = 1 << depth;
    return (z * size + y) * size + x;
  }
  NodePlace parent() const { return {z / 2, y / 2, x / 2}; }
  NodePlace child(int bit) const { return {2 * z + bit / 4, 2 * y + bit / 2 % 2, 2 * x + bit % 2}; }
  int bit_in_parent() const { return x % 2 + 2 * (y % 2) + 4 * (z % 2); }
};

// A pyramid has a byte for every place, depth after depth. The tree's nodes are the bytes that are not zero.
using Pyramid = std::array<uint8_t, published::max_octree_nodes>;

constexpr int depth_start[depths + 1] = {
    0, 1, 1 + 8, 1 + 8 + 64, 1 + 8 + 64 + 512, published::max_octree_nodes};

int places_at(int depth) { return depth_start[depth + 1] - depth_start[depth]; }

void mark_in_parent(Pyramid& pyramid, int depth, NodePlace place) {
  pyramid[depth_start[depth - 1] + place.parent().index(depth - 1)] |= 1 << place.bit_in_parent();
}

Pyramid build_pyramid(ConstMasks masks) {
  Pyramid pyramid = {};
  for (int line = 0; line < block_lines; ++line) {
    for_each_one(masks[line], [&](int z) { mark_in_parent(pyramid, depths, {z, line / side, line % side}); });
  }
  for (int depth = depths - 1; depth > 0; --depth) {
    for (int index = 0; index < places_at(depth); ++index) {
      if (pyramid[depth_start[depth] + index] != 0)
        mark_in_parent(pyramid, depth, NodePlace::at(depth, index));
    }
  }
  return pyramid;
}

void read_nodes(ByteReader& tree, Masks masks) {
  std::array<bool, published::max_octree_nodes> occupied = {};
  occupied[0] = true;  // the root
  for (int depth = 0; depth < depths; ++depth) {
    for (int index = 0; index < places_at(depth); ++index) {
      if (!occupied[depth_start[depth] + index]) continue;
      const NodePlace parent = NodePlace::at(depth, index);
      for_each_one(tree.read(1, significance_share), [&](int bit) {
        const NodePlace child = parent.child(bit);
        if (depth + 1 < depths) {
          occupied[depth_start[depth + 1] + child.index(depth + 1)] = true;
        } else {
          masks[child.y * side + child.x] |= 1U << child.z;
        }
      });
    }
  }
}

}  // namespace

std::vector<uint8_t> octree_nodes(ConstMasks masks) {
  const Pyramid pyramid = build_pyramid(masks);
  std::vector<uint8_t> nodes(pyramid.begin(), pyramid.end());
  std::erase(nodes, 0);
  return nodes;
}

void write_octree(ByteWriter& out, ConstMasks masks) {
  const std::vector<uint8_t> nodes = octree_nodes(masks);
  const uint32_t mode = min(uint32_t(nodes.size()), published::flat_octree);
  out.write(mode, 4);
  if (mode == published::flat_octree) {
    write_flat_masks(out, masks);
  } else {
    std::ranges::copy(nodes, out.reserve(mode));
  }
  out.pad_to(4);
}

void read_octree(ByteReader& in, Masks masks) {
  const uint32_t mode = in.read(4, fixed_share);
  require_valid(mode <= published::flat_octree, "its mode is unknown");
  ByteReader significance = in.split(mode);
  if (mode == published::flat_octree) {
    read_flat_masks(significance, masks);
  } else if (mode > 0) {
    read_nodes(significance, masks);
  }
  significance.finish();
  in.skip_to(4, fixed_share);
}

}  // namespace undula::reference
