// A second octree, straight from its definition by recursion over boxes. It shares no code with the oracle's.
#include <gtest/gtest.h>

#include <map>

#include "reference_cpu/published/significance.hpp"
#include "tests/published/samples.hpp"

namespace undula::reference {
namespace {

struct Box {
  int size, z, y, x;

  Box octant(int bit) const {
    const int half = size / 2;
    return {half, z + half * (bit >> 2), y + half * (bit >> 1 & 1), x + half * (bit & 1)};
  }
};

constexpr Box whole_block = {side, 0, 0, 0};

// Appends the box's subtree depth first, and returns true if it holds a nonzero level.
bool serialize(ConstMasks masks, Box box, std::vector<uint8_t>& nodes) {
  if (box.size == 1) return (masks[box.y * side + box.x] >> box.z & 1) != 0;
  const size_t own = nodes.size();
  nodes.push_back(0);
  for (int bit = 0; bit < 8; ++bit) {
    if (serialize(masks, box.octant(bit), nodes)) nodes[own] |= 1 << bit;
  }
  if (nodes[own] != 0) return true;
  nodes.pop_back();
  return false;
}

// Files each node under a key that sorts larger boxes first, then by z, y and x.
void locate(ByteReader& in, Box box, std::map<int, uint8_t>& sorted) {
  const uint32_t node = in.read(1, no_share);
  sorted[(((side - box.size) * side + box.z) * side + box.y) * side + box.x] = uint8_t(node);
  for (int bit = 0; bit < 8 && box.size > 2; ++bit) {
    if ((node >> bit & 1) != 0) locate(in, box.octant(bit), sorted);
  }
}

std::vector<uint8_t> depth_first_octree(ConstMasks masks) {
  std::vector<uint8_t> nodes;
  serialize(masks, whole_block, nodes);
  return nodes;
}

std::vector<uint8_t> in_stream_order(std::span<const uint8_t> depth_first) {
  ByteBreakdown unused;
  ByteReader in(depth_first, unused);
  std::map<int, uint8_t> sorted;
  if (in.left() > 0) locate(in, whole_block, sorted);
  in.finish();
  std::vector<uint8_t> nodes;
  nodes.reserve(sorted.size());
  for (const auto& [key, node] : sorted) nodes.push_back(node);
  return nodes;
}

TEST(PublishedCoders, DepthFirstOctreeHasTheSameNodes) {
  for (const samples::Sample& block : samples::all_samples()) {
    std::vector<uint32_t> masks(block_lines);
    for (int i = 0; i < block_samples; ++i)
      masks[i / side] |= uint32_t(block.levels->line[i / side][i % side] != 0) << i % side;
    EXPECT_EQ(in_stream_order(depth_first_octree(masks)), octree_nodes(masks)) << block.name;
  }
}

}  // namespace
}  // namespace undula::reference
