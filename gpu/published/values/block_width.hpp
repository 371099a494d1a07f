// Value part `block_width`. Twin: reference_cpu/published/values/block_width.cpp.
//
// A word holds the block's largest width, and the values follow at that width, so each thread can work out
// where any value lies.
#pragma once

#include "core/packed/widths.hpp"
#include "gpu/published/bytes.hpp"

namespace undula::gpu::coders {

struct BlockWidthShared {
  uint32_t bits_by_wave[quad_threads / 32];  // the OR of the magnitudes that each wave has read
};

// Writes from byte `start` of the body on, which is a multiple of 4. It pads the body, and returns the end
// without the padding.
UNDULA_DEVICE uint32_t write_block_width(BlockWidthShared& shared, const BlockToEncode& block,
                                         uint32_t start) {
  uint32_t bits = 0;
  for_each_value<quad_threads>(block, [&](uint32_t, int32_t value) { bits |= abs(value); });
  bits = wave_or(bits);
  if (lane() == 0) shared.bits_by_wave[wave_index()] = bits;
  barrier();
  // Lane l takes the result of wave l, if there is such a wave.
  const uint32_t width = width_of(wave_or(lane() * lanes() < quad_threads ? shared.bits_by_wave[lane()] : 0));
  if (thread() == 0) block.body[start / 4] = width;
  for_each_value<quad_threads>(block, [&](uint32_t i, int32_t value) {
    store_bytes(block.bytes() + (start + 4 + i * width), value, width);
  });
  const uint32_t end = start + 4 + block.count * width;
  pad_to_word(block.bytes(), end);
  return end;
}

// Reads `count` values of the stored `width`, from byte `start` to the end of the body. Returns `count`, or
// `malformed`.
UNDULA_DEVICE uint32_t read_block_width(const BlockToDecode& block, uint32_t count, uint32_t width,
                                        uint32_t start) {
  if (width < 1 || width > max_width || !block.ends_at(start + count * width)) return malformed;
  fill_values<quad_threads>(block, count, [&](uint32_t i) {
    return sign_extended(load_bytes(block.bytes() + (start + i * width), width), width);
  });
  return count;
}

}  // namespace undula::gpu::coders
