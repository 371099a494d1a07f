// Coders of the part `flat_masks`, with `block_width` (`bitmap`) or with `line_widths` (`bitmap-line`), in
// both directions. Twin: reference_cpu/published/coders.cpp.
//
// Reads    the masks and values of one batch of blocks, or their bodies
// Writes   their bodies, or their masks and values, in scratch
// Threads  one workgroup per block; a thread takes four lines for the masks, and then one value at a time
// LDS      a sum over the waves, or for `line_widths` the line of each value
#pragma once

#include "gpu/published/significance/flat_masks.hpp"
#include "gpu/published/values/block_width.hpp"
#include "gpu/published/values/line_widths.hpp"

namespace undula::gpu::coders {

struct FlatBlockWidthEncoder {
  static constexpr int threads = quad_threads;
  using Shared = BlockWidthShared;

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const BlockToEncode& block) {
    write_flat_masks(block);
    return staged_size(write_block_width(shared, block, mask_bytes));
  }
};

struct FlatBlockWidthDecoder {
  static constexpr int threads = quad_threads;
  using Shared = ScanShared<threads>;

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const BlockToDecode& block) {
    if (block.size < mask_bytes + 4) return malformed;
    const uint32_t width = block.body[block_lines];
    const uint32_t count = workgroup_exclusive_sum_once(shared, count_marked(read_flat_masks(block))).total;
    return read_block_width(block, count, width, mask_bytes + 4);
  }
};

struct FlatLineWidthsEncoder {
  static constexpr int threads = quad_threads;
  using Shared = LineWidthShared;

  UNDULA_DEVICE static StagedSize encode(Shared& shared, const BlockToEncode& block) {
    const QuadMasks masks = write_flat_masks(block);
    return staged_size(write_line_widths<WidthTable::every_line>(shared, block, masks, mask_bytes));
  }
};

struct FlatLineWidthsDecoder {
  static constexpr int threads = quad_threads;
  using Shared = LineWidthShared;

  UNDULA_DEVICE static uint32_t decode(Shared& shared, const BlockToDecode& block) {
    if (block.size < mask_bytes) return malformed;
    return read_line_widths<WidthTable::every_line>(shared, block, read_flat_masks(block), mask_bytes);
  }
};

}  // namespace undula::gpu::coders
