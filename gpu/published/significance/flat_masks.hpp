// Significance part `flat_masks`. Twin: reference_cpu/published/significance/flat_masks.cpp.
//
// Each thread copies the masks of its four lines, and returns them.
#pragma once

#include "gpu/published/coder_kernel.hpp"

namespace undula::gpu::coders {

UNDULA_DEVICE QuadMasks write_flat_masks(const BlockToEncode& block) {
  const QuadMasks masks = block.quad(thread());
  prefetch_all<quad_threads>(block.values, block.count);
  view_as<QuadMasks>(block.body)[thread()] = masks;
  return masks;
}

// A body in the stream is aligned only to a word, so it is read word by word.
UNDULA_DEVICE QuadMasks read_flat_masks(const BlockToDecode& block) {
  QuadMasks masks;
  UNDULA_UNROLL
  for (uint32_t i = 0; i < 4; ++i) masks.at[i] = block.body[4 * thread() + i];
  view_as<QuadMasks>(block.masks)[thread()] = masks;
  return masks;
}

}  // namespace undula::gpu::coders
