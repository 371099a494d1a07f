// The value parts, which store the nonzero levels. Each has a file in values/.
//
// A part gets the masks of one payload, and its values, line after line. A reader gets room for exactly as
// many values as the masks mark, and throws if its bytes are malformed.
#pragma once

#include "reference_cpu/published/significance.hpp"

namespace undula::reference {

using Values = std::span<int32_t>;
using ConstValues = std::span<const int32_t>;

void write_block_width(ByteWriter& out, ConstMasks masks, ConstValues values);
void read_block_width(ByteReader& in, ConstMasks masks, Values values);

void write_line_widths(ByteWriter& out, ConstMasks masks, ConstValues values);
void read_line_widths(ByteReader& in, ConstMasks masks, Values values);

void write_occupied_line_widths(ByteWriter& out, ConstMasks masks, ConstValues values);
void read_occupied_line_widths(ByteReader& in, ConstMasks masks, Values values);

void write_pfor(ByteWriter& out, ConstMasks masks, ConstValues values);
void read_pfor(ByteReader& in, ConstMasks masks, Values values);

// ---- What the parts share

// Returns the largest width of the values, which is 1 if there are none.
inline uint32_t largest_width(ConstValues values) {
  uint32_t width = 1;
  for (const int32_t value : values) {
    while (abs(value) > published::largest_of_width(width)) ++width;
  }
  return width;
}

inline void write_at_width(ByteWriter& out, ConstValues values, uint32_t width) {
  for (const int32_t value : values) out.write(value, width);
}

inline void read_at_width(ByteReader& in, Values values, uint32_t width) {
  for (int32_t& value : values) value = published::sign_extended(in.read(width, value_share), width);
}

}  // namespace undula::reference
