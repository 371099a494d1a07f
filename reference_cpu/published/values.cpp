#include "reference_cpu/published/values.hpp"

namespace undula::reference {
namespace {

uint32_t widest(ConstValues values) {
  uint32_t bits = 0;
  for (const int32_t value : values) bits |= abs(value);
  return published::width_of(bits);
}

void write_at_width(ByteWriter& out, ConstValues values, uint32_t width) {
  for (const int32_t value : values) out.put(value, width);
}

void read_at_width(ByteReader& in, Values values, uint32_t width) {
  for (int32_t& value : values) value = published::sign_extended(in.get(width, value_part), width);
}

}  // namespace

void write_block_width(ByteWriter& out, ConstValues values) {
  const uint32_t width = widest(values);
  out.put(width, 4);
  write_at_width(out, values, width);
}

void read_block_width(ByteReader& in, Values values) {
  const uint32_t width = in.get(4, fixed_part);
  require_valid(width >= 1 && width <= published::max_width, "its width is not 1 to 4 bytes");
  read_at_width(in, values, width);
}

void write_line_widths(ByteWriter& out, ConstMasks masks, ConstValues values) {
  uint8_t* const table = out.reserve(published::width_table_bytes(masks.size()));
  for (size_t line = 0; line < masks.size(); ++line) {
    const ConstValues own = values.first(count_ones(masks[line]));
    const uint32_t width = widest(own);
    table[line / 4] |= (width - 1) << 2 * (line % 4);
    write_at_width(out, own, width);
    values = values.subspan(own.size());
  }
}

void read_line_widths(ByteReader& in, ConstMasks masks, Values values) {
  const auto table = in.take(published::width_table_bytes(masks.size()), value_part);
  for (size_t line = 0; line < masks.size(); ++line) {
    const Values own = values.first(count_ones(masks[line]));
    read_at_width(in, own, 1 + (table[line / 4] >> 2 * (line % 4) & 3));
    values = values.subspan(own.size());
  }
}

published::Pfor plan_pfor(ConstValues values, uint32_t flag_unit) {
  published::WideCounts wide = {};
  for (const int32_t value : values) wide.add(abs(value));
  return published::Pfor::shortest(values.size(), wide, flag_unit);
}

void write_pfor(ByteWriter& out, published::Pfor layout, ConstValues values) {
  uint8_t* const flags = out.reserve(layout.flag_bytes());
  write_at_width(out, values, layout.low);
  for (size_t i = 0; i < values.size(); ++i) {
    if (abs(values[i]) <= published::largest_of_width(layout.low)) continue;
    flags[i / 8] |= 1 << i % 8;
    out.put(uint32_t(values[i]) >> 8 * layout.low, layout.high - layout.low);
  }
}

void read_pfor(ByteReader& in, published::Pfor layout, Values values) {
  require_valid(layout.is_valid(), "its widths are not 1 to 4 bytes, in order");
  require_valid(layout.count == values.size(), "it counts other values than its significance marks");
  const auto flags = in.take(layout.flag_bytes(), value_part);
  read_at_width(in, values, layout.low);
  for (size_t i = 0; i < 8 * flags.size(); ++i) {
    if ((flags[i / 8] >> i % 8 & 1) == 0) continue;
    const uint32_t patch = in.get(layout.high - layout.low, value_part) << 8 * layout.low;
    const uint32_t low_bits = (1U << 8 * layout.low) - 1;
    if (i < values.size()) values[i] = published::sign_extended(patch | (values[i] & low_bits), layout.high);
  }
}

}  // namespace undula::reference
