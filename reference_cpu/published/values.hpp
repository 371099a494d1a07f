// The value coders, which hold the nonzero levels, line after line. Readers are told how many there are.
#pragma once

#include "reference_cpu/published/significance.hpp"

namespace undula::reference {

using Values = std::span<int32_t>;
using ConstValues = std::span<const int32_t>;

// A word with the largest width, then every value at that width.
void write_block_width(ByteWriter& out, ConstValues values);
void read_block_width(ByteReader& in, Values values);

// A table of widths with an entry for each of `masks`, then each line's values at its own width.
void write_line_widths(ByteWriter& out, ConstMasks masks, ConstValues values);
void read_line_widths(ByteReader& in, ConstMasks masks, Values values);

// The three streams of PFOR. The caller stores the layout.
published::Pfor plan_pfor(ConstValues values, uint32_t flag_unit);
void write_pfor(ByteWriter& out, published::Pfor layout, ConstValues values);
void read_pfor(ByteReader& in, published::Pfor layout, Values values);

}  // namespace undula::reference
