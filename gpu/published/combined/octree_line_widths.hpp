// Coder of the parts `octree` and `occupied_line_widths`, which is `octree-line`, in both directions.
// Twin: reference_cpu/published/coders.cpp.
//
// Reads    the masks and values of one batch of blocks, or their bodies
// Writes   their bodies, or their masks and values, in scratch
// Threads  one workgroup per block; a thread has a column or row of leaves, then four lines, and then values
// LDS      the leaves, the occupancy of the rows, the tree, and the line of each value
#pragma once

#include "gpu/published/significance/octree_decode.hpp"
#include "gpu/published/significance/octree_encode.hpp"
#include "gpu/published/values/line_widths.hpp"

namespace undula::gpu::coders {

struct OctreeLineWidthsShared {
  OctreeShared octree;
  LineWidthShared widths;
};

struct OctreeLineWidthsEncoder {
  static constexpr int threads = quad_threads;
  static constexpr int min_workgroups = 6;
  using Shared = OctreeLineWidthsShared;

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const BlockToEncode& block) {
    if (block.count == 0) {
      if (thread() == 0) block.body[0] = 0;
      return staged_size(4);
    }
    prefetch_all<threads>(block.values, block.count);
    const uint32_t start = write_octree(shared.octree, block, LeafColumn::load(block.masks));
    const QuadMasks masks = block.quad(thread());
    const uint32_t end = write_line_widths<WidthTable::occupied_lines>(shared.widths, block, masks, start);
    return staged_size(round_up(end, 4));
  }
};

struct OctreeLineWidthsDecoder {
  static constexpr int threads = quad_threads;
  static constexpr int min_workgroups = 8;
  using Shared = OctreeLineWidthsShared;

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const BlockToDecode& block) {
    const uint32_t mode = block.body[0];
    prefetch_all<threads>(block.bytes(), block.size);
    if (mode == 0) return block.size == 4 ? 0 : malformed;
    LeafColumn column;
    if (!octree_fits(block, mode) || !read_octree(shared.octree, block, mode, column, [](uint32_t) {}))
      return malformed;
    // A wave reads back only the masks that it has written itself, so it needs no barrier.
    wave_sync();
    const QuadMasks masks = view_as<QuadMasks>(block.masks)[thread()];
    return read_line_widths<WidthTable::occupied_lines>(shared.widths, block, masks, octree_end(mode));
  }
};

}  // namespace undula::gpu::coders
