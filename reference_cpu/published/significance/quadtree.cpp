// Significance part `quadtree`: a mode, and then the nodes of the tree or else the flat masks.
//
// A node is a nibble with bit cx + 2 cy set for each child that holds a nonzero level. The nodes are stored
// depth first. The masks of a tile are its rows.
#include <array>

#include "reference_cpu/published/significance.hpp"

namespace undula::reference {
namespace {

struct Square {
  int size, y, x;

  Square quadrant(int bit) const { return {size / 2, y + size / 2 * (bit / 2), x + size / 2 * (bit % 2)}; }

  bool is_occupied(ConstMasks rows) const {
    uint32_t columns = 0;
    for (int row = y; row < y + size; ++row) columns |= rows[row];
    return (columns >> x) % (uint64_t(1) << size) != 0;
  }
};

constexpr Square whole_tile = {side, 0, 0};

// A byte holds two nodes, the first in its low half.
struct Nibbles {
  std::array<uint8_t, divide_up(published::max_quadtree_nodes, 2U)> pairs = {};
  uint32_t count = 0;

  uint32_t bytes() const { return divide_up(count, 2U); }
};

void write_subtree(ConstMasks rows, Square square, Nibbles& tree) {
  uint32_t node = 0;
  for (int bit = 0; bit < 4; ++bit) node |= uint32_t(square.quadrant(bit).is_occupied(rows)) << bit;
  tree.pairs[tree.count / 2] |= node << 4 * (tree.count % 2);
  ++tree.count;
  if (square.size == 2) return;  // Its children are levels.
  for_each_one(node, [&](int bit) { write_subtree(rows, square.quadrant(bit), tree); });
}

// Reads from nibble `next` on, and returns the nibble after the subtree.
uint32_t read_subtree(std::span<const uint8_t> tree, uint32_t next, Square square, Masks rows) {
  require_valid(next / 2 < tree.size(), "a tree has too many nodes");
  const uint32_t node = tree[next / 2] >> 4 * (next % 2) & 0xF;
  ++next;
  for_each_one(node, [&](int bit) {
    const Square child = square.quadrant(bit);
    if (child.size > 1) {
      next = read_subtree(tree, next, child, rows);
    } else {
      rows[child.y] |= 1U << child.x;
    }
  });
  return next;
}

}  // namespace

void write_quadtree(ByteWriter& out, ConstMasks masks) {
  Nibbles tree;
  if (whole_tile.is_occupied(masks)) write_subtree(masks, whole_tile, tree);
  if (tree.bytes() > published::tile_mask_bytes) {
    out.write(published::flat_quadtree, 1);
    write_flat_masks(out, masks);
  } else {
    out.write(tree.bytes(), 1);
    std::memcpy(out.reserve(tree.bytes()), tree.pairs.data(), tree.bytes());
  }
}

void read_quadtree(ByteReader& in, Masks masks) {
  const uint32_t mode = in.read(1, fixed_share);
  if (mode == published::flat_quadtree) {
    read_flat_masks(in, masks);
  } else if (mode > 0) {
    require_valid(mode <= published::tile_mask_bytes, "the mode of a tile is unknown");
    const uint32_t nibbles = read_subtree(in.read_bytes(mode, significance_share), 0, whole_tile, masks);
    require_valid(divide_up(nibbles, 2U) == mode, "a tree has too few nodes");
  }
}

}  // namespace undula::reference
