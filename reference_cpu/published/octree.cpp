// A node is a byte with bit cx + 2 cy + 4 cz set for each child that holds a nonzero. Depth d has 2^d nodes
// along each axis; the children of depth 4 are the levels themselves.
#include <algorithm>
#include <array>

#include "reference_cpu/published/significance.hpp"

namespace undula::reference {
namespace {

constexpr int depths = 5;

struct Cell {
  int z, y, x;

  static Cell at(int depth, int index) {
    const int last = (1 << depth) - 1;
    return {index >> 2 * depth, index >> depth & last, index & last};
  }
  int index(int depth) const { return ((z << depth | y) << depth) | x; }
  Cell parent() const { return {z / 2, y / 2, x / 2}; }
  Cell child(int bit) const { return {2 * z + bit / 4, 2 * y + bit / 2 % 2, 2 * x + bit % 2}; }
  int bit() const { return x % 2 + 2 * (y % 2) + 4 * (z % 2); }
};

// Every node, occupied or not, depth after depth and x fastest. The stream is its nonzero bytes.
using Pyramid = std::array<uint8_t, published::max_octree_nodes>;

constexpr int depth_start(int depth) { return ((1 << 3 * depth) - 1) / 7; }

void mark_in_parent(Pyramid& pyramid, int depth, Cell cell) {
  pyramid[depth_start(depth - 1) + cell.parent().index(depth - 1)] |= 1 << cell.bit();
}

Pyramid build_pyramid(ConstMasks masks) {
  Pyramid pyramid = {};
  for (int line = 0; line < block_lines; ++line) {
    for (uint32_t rest = masks[line]; rest != 0; rest &= rest - 1) {
      mark_in_parent(pyramid, depths, {lowest_one(rest), line / side, line % side});
    }
  }
  for (int depth = depths - 1; depth > 0; --depth) {
    for (int index = 0; index < 1 << 3 * depth; ++index) {
      if (pyramid[depth_start(depth) + index] != 0) mark_in_parent(pyramid, depth, Cell::at(depth, index));
    }
  }
  return pyramid;
}

void read_nodes(ByteReader& tree, Masks masks) {
  std::array<bool, published::max_octree_nodes> occupied = {true};
  for (int depth = 0; depth < depths; ++depth) {
    for (int index = 0; index < 1 << 3 * depth; ++index) {
      if (!occupied[depth_start(depth) + index]) continue;
      for (uint32_t rest = tree.get(1, significance_part); rest != 0; rest &= rest - 1) {
        const Cell child = Cell::at(depth, index).child(lowest_one(rest));
        if (depth + 1 < depths) {
          occupied[depth_start(depth + 1) + child.index(depth + 1)] = true;
        } else {
          masks[child.y * side + child.x] |= 1U << child.z;
        }
      }
    }
  }
}

}  // namespace

std::vector<uint8_t> level_major_octree(ConstMasks masks) {
  const Pyramid pyramid = build_pyramid(masks);
  std::vector<uint8_t> nodes(pyramid.begin(), pyramid.end());
  std::erase(nodes, 0);
  return nodes;
}

void write_octree(ByteWriter& out, ConstMasks masks) {
  const std::vector<uint8_t> nodes = level_major_octree(masks);
  const uint32_t mode = min(uint32_t(nodes.size()), published::flat_octree);
  out.put(mode, 4);
  if (mode == published::flat_octree) {
    write_flat_masks(out, masks);
  } else {
    std::ranges::copy(nodes, out.reserve(mode));
  }
  out.pad_to(4);
}

void read_octree(ByteReader& in, Masks masks) {
  const uint32_t mode = in.get(4, fixed_part);
  require_valid(mode <= published::flat_octree, "its mode is unknown");
  ByteReader significance = in.split(mode);
  if (mode == published::flat_octree) {
    read_flat_masks(significance, masks);
  } else if (mode > 0) {
    read_nodes(significance, masks);
  }
  significance.finish();
  in.skip_to(4, fixed_part);
}

}  // namespace undula::reference
