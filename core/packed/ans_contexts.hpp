// Tokens and cell contexts of `ans` without branches or divisions, for the fast backends.
// Twin: reference_cpu/ans/contexts.cpp.
#pragma once

#include "core/ans/format.hpp"

namespace undula::ans {

// From 16 up, the token of a magnitude is the exponent and the first mantissa bit of its float, less the
// exponent's bias. Under 16, this gives no less than the magnitude.
UNDULA_SHARED uint32_t top_bits_token(float magnitude) {
  return (bits_as<uint32_t>(magnitude) >> 22) - (2 * 127 - 8);
}

// Returns token_of(uint32_t(magnitude)).
UNDULA_SHARED uint32_t token_of_whole_part(float magnitude) {
  return min(uint32_t(magnitude), top_bits_token(magnitude));
}

// The number of contexts that one layer of groups stores.
UNDULA_SHARED int layer_size(BlockHeader header) { return int((header.last_b + 1) * (header.last_r + 1)); }

// The group whose context is number i of a layer: 64 layer + 8 (i / width) + i % width.
UNDULA_SHARED int group_in_layer(BlockHeader header, int layer, int i) {
  // Byte width - 1 is 256 / width, rounded up, which divides exactly for i under 64. 256 itself fits no byte.
  constexpr uint64_t reciprocals = 0x20252B3440568000ULL;
  const int width = int(header.last_r) + 1;
  const int reciprocal = int((reciprocals >> 8 * header.last_r & 0xFF) | (width == 1 ? 256 : 0));
  const int b = (i * reciprocal) >> 8;
  return 64 * layer + 8 * b + i - b * width;
}

// The contexts of the 64 cells of one group. With p a cell's coordinate in its group, the format says:
//
//   (16 context + 8 + sum over the three axes of (slope * (2 p - 3) - |slope|)) / 16, kept within 0 to 39.
//
// All but the sum of 2 slope p is the same for the whole group. That sum is a dot product, which one
// multiplication gives: the slopes stand at bits 0, 11 and 22 of one factor, the coordinates in the opposite
// order in the other, and the three wanted products all land at bit 22. Bit 21 is then the unit of the
// formula.
struct alignas(8) CellContexts {
  uint32_t slopes;  // along a, b and r
  // The group's constant terms, from bit 21 up. Bit 20 is set, so that the unwanted products, which may be
  // negative, borrow from it and not from the result. Bits 0 to 12 are free for the caller.
  uint32_t origin;

  // has_group(group) tells whether the first cell of a group lies within the block's edges. A flat group has
  // no slope along b. Its positions are 4 a + r, so its slope along a takes that place.
  template <bool Flat = false, class HasGroup>
  UNDULA_SHARED static CellContexts of(const uint8_t* contexts, int group, HasGroup has_group) {
    int constant = 16 * contexts[group] + 8;
    uint32_t slopes = 0;
    UNDULA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (Flat && axis == 1) continue;
      const int stride = 64 >> 3 * axis;
      const int coordinate = group >> (6 - 3 * axis) & 7;
      const int slope = contexts[coordinate < 7 && has_group(group + stride) ? group + stride : group] -
                        contexts[coordinate > 0 ? group - stride : group];
      constant -= slope * (slope < 0 ? 2 : 4);  // this is 3 slope + |slope|
      slopes += uint32_t(slope) << 11 * (Flat && axis == 0 ? 1 : axis);
    }
    return {slopes, uint32_t(constant) << 21 | 1U << 20};
  }

  // Spreads the coordinates r, b and a of a position to bits 0, 11 and 22. The factor makes three copies of
  // the position, 9 bits apart, and the mask keeps another pair of bits from each.
  UNDULA_SHARED static uint32_t fields_of(int position) { return uint32_t(position) * 0x40201U & 0xC01803U; }

  UNDULA_SHARED int unclamped(uint32_t fields) const { return int32_t(origin + slopes * fields) >> 25; }
  UNDULA_SHARED int at(int position) const {
    return clamp(unclamped(fields_of(position)), 0, context_count - 1);
  }
};

}  // namespace undula::ans
