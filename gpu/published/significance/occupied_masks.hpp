// Significance part `occupied_masks`. Twin: reference_cpu/published/significance/occupied_masks.cpp.
//
// The encoders write the masks in the same pass as the values; see combined/occupied_masks_line_widths.hpp.
#pragma once

#include "gpu/published/coder_kernel.hpp"

namespace undula::gpu::coders {

constexpr uint32_t occupancy_words = occupancy_bytes / 4;

// Returns the offset of what follows the significance.
UNDULA_DEVICE uint32_t occupied_masks_end(uint32_t occupied_lines) {
  return occupancy_bytes + 4 * occupied_lines;
}

// Writes the whole body of a block that is all zero.
UNDULA_DEVICE StagedSize write_no_lines(const BlockToEncode& block) {
  if (thread() < occupancy_words) block.body[thread()] = 0;
  return staged_size(occupancy_bytes);
}

// Returns the occupancy bits of this thread's four lines.
UNDULA_DEVICE uint32_t read_occupancy(const BlockToDecode& block) {
  return block.body[thread() / 8] >> 4 * (thread() % 8) & 0xF;
}

// Reads this thread's masks, after those of `occupied_before` lines, and writes them to scratch. Returns
// false in all threads if an occupied line has a mask of 0.
UNDULA_DEVICE bool read_occupied_masks(const BlockToDecode& block, uint32_t occupancy,
                                       uint32_t occupied_before, QuadMasks& masks) {
  const uint32_t* stored = block.body + occupancy_words + occupied_before;
  uint32_t nonzero = 0;
  UNDULA_UNROLL
  for (uint32_t i = 0; i < 4; ++i) {
    masks.at[i] = (occupancy >> i & 1) != 0 ? *stored++ : 0;
    nonzero |= min(masks.at[i], 1U) << i;
  }
  if (barrier_any(nonzero != occupancy)) return false;
  view_as<QuadMasks>(block.masks)[thread()] = masks;
  return true;
}

}  // namespace undula::gpu::coders
