// Value parts `line_widths` and `occupied_line_widths`: a table of widths, and then each line's values at its
// own width. The table covers either every line, or only the occupied ones.
#include "reference_cpu/published/values.hpp"

namespace undula::reference {
namespace {

std::vector<uint32_t> without_empty_lines(ConstMasks masks) {
  std::vector<uint32_t> occupied(masks.begin(), masks.end());
  std::erase(occupied, 0);
  return occupied;
}

}  // namespace

void write_line_widths(ByteWriter& out, ConstMasks masks, ConstValues values) {
  uint8_t* const table = out.reserve(published::width_table_bytes(masks.size()));
  for (size_t line = 0; line < masks.size(); ++line) {
    const ConstValues in_line = values.first(count_ones(masks[line]));
    const uint32_t width = largest_width(in_line);
    table[line / 4] |= (width - 1) << 2 * (line % 4);
    write_at_width(out, in_line, width);
    values = values.subspan(in_line.size());
  }
}

void read_line_widths(ByteReader& in, ConstMasks masks, Values values) {
  const auto table = in.read_bytes(published::width_table_bytes(masks.size()), value_share);
  for (size_t line = 0; line < masks.size(); ++line) {
    const Values in_line = values.first(count_ones(masks[line]));
    const uint32_t width = 1 + (table[line / 4] >> 2 * (line % 4) & 3);
    read_at_width(in, in_line, width);
    values = values.subspan(in_line.size());
  }
}

void write_occupied_line_widths(ByteWriter& out, ConstMasks masks, ConstValues values) {
  write_line_widths(out, without_empty_lines(masks), values);
}

void read_occupied_line_widths(ByteReader& in, ConstMasks masks, Values values) {
  read_line_widths(in, without_empty_lines(masks), values);
}

}  // namespace undula::reference
