// A node is a nibble with bit cx + 2 cy set for each child that holds a nonzero. A tile's masks are its rows.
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
    return (columns >> x << (side - size)) != 0;
  }
};

constexpr Square whole_tile = {side, 0, 0};

// Two to a byte, the low half first.
struct Nibbles {
  std::array<uint8_t, (1 + 4 + 16 + 64 + 256 + 1) / 2> pairs = {};
  uint32_t count = 0;

  uint32_t bytes() const { return divide_up(count, 2U); }
};

void write_subtree(ConstMasks rows, Square square, Nibbles& tree) {
  uint32_t node = 0;
  for (int bit = 0; bit < 4; ++bit) node |= uint32_t(square.quadrant(bit).is_occupied(rows)) << bit;
  tree.pairs[tree.count / 2] |= node << 4 * (tree.count % 2);
  ++tree.count;
  for (; node != 0 && square.size > 2; node &= node - 1) {
    write_subtree(rows, square.quadrant(lowest_one(node)), tree);
  }
}

// Reads from nibble `next` on, and returns the nibble after the subtree.
uint32_t read_subtree(std::span<const uint8_t> tree, uint32_t next, Square square, Masks rows) {
  require_valid(next / 2 < tree.size(), "a tree has too many nodes");
  uint32_t node = tree[next / 2] >> 4 * (next % 2) & 0xF;
  for (++next; node != 0; node &= node - 1) {
    const Square child = square.quadrant(lowest_one(node));
    if (child.size > 1) {
      next = read_subtree(tree, next, child, rows);
    } else {
      rows[child.y] |= 1U << child.x;
    }
  }
  return next;
}

}  // namespace

void write_quadtree(ByteWriter& out, ConstMasks masks) {
  Nibbles tree;
  if (whole_tile.is_occupied(masks)) write_subtree(masks, whole_tile, tree);
  if (tree.bytes() > published::tile_mask_bytes) {
    out.put(published::flat_quadtree, 1);
    write_flat_masks(out, masks);
  } else {
    out.put(tree.bytes(), 1);
    std::memcpy(out.reserve(tree.bytes()), tree.pairs.data(), tree.bytes());
  }
}

void read_quadtree(ByteReader& in, Masks masks) {
  const uint32_t mode = in.get(1, fixed_part);
  if (mode == published::flat_quadtree) {
    read_flat_masks(in, masks);
  } else if (mode > 0) {
    require_valid(mode <= published::tile_mask_bytes, "the mode of a tile is unknown");
    const uint32_t nibbles = read_subtree(in.take(mode, significance_part), 0, whole_tile, masks);
    require_valid(divide_up(nibbles, 2U) == mode, "a tree has too few nodes");
  }
}

}  // namespace undula::reference
