// Value part `pfor`: the low bytes of every value, and a patch with the high bytes of each exception. See
// `published::Pfor` for the layout. A block stores that layout in a word, and a tile in a byte.
#include <algorithm>

#include "reference_cpu/published/values.hpp"

namespace undula::reference {
namespace {

using published::Pfor;

bool is_tile(ConstMasks masks) { return masks.size() == side; }

bool is_exception(int32_t value, Pfor layout) { return abs(value) > published::largest_of_width(layout.low); }

uint32_t bytes_under(Pfor layout, ConstValues values) {
  return layout.bytes(
      std::ranges::count_if(values, [&](int32_t value) { return is_exception(value, layout); }));
}

// Chooses the `low` that takes the fewest bytes, and the largest such.
Pfor choose_layout(ConstValues values, uint32_t flag_unit) {
  const uint32_t high = largest_width(values);
  Pfor best = {.count = uint32_t(values.size()), .low = high, .high = high, .flag_unit = flag_unit};
  for (uint32_t low = high - 1; low >= 1; --low) {
    Pfor narrower = best;
    narrower.low = low;
    if (bytes_under(narrower, values) < bytes_under(best, values)) best = narrower;
  }
  return best;
}

}  // namespace

void write_pfor(ByteWriter& out, ConstMasks masks, ConstValues values) {
  if (is_tile(masks) && values.empty()) return;
  const Pfor layout =
      choose_layout(values, is_tile(masks) ? published::tile_flag_unit : published::block_flag_unit);
  if (is_tile(masks)) {
    out.write(layout.byte(), 1);
  } else {
    out.write(layout.word(), 4);
  }
  uint8_t* const flags = out.reserve(layout.flag_bytes());
  write_at_width(out, values, layout.low);
  for (size_t i = 0; i < values.size(); ++i) {
    if (!is_exception(values[i], layout)) continue;
    flags[i / 8] |= 1 << i % 8;
    out.write(uint32_t(values[i]) >> 8 * layout.low, layout.high - layout.low);
  }
}

void read_pfor(ByteReader& in, ConstMasks masks, Values values) {
  if (is_tile(masks) && values.empty()) return;
  const Pfor layout = is_tile(masks) ? Pfor::of_byte(in.read(1, fixed_share), values.size())
                                     : Pfor::of_word(in.read(4, fixed_share));
  require_valid(layout.is_valid(), "its widths are not 1 to 4 bytes, in order");
  require_valid(layout.count == values.size(), "it counts other values than its significance marks");
  const auto flags = in.read_bytes(layout.flag_bytes(), value_share);
  read_at_width(in, values, layout.low);
  for (size_t i = 0; i < 8 * flags.size(); ++i) {
    if ((flags[i / 8] >> i % 8 & 1) == 0) continue;
    const uint32_t patch = in.read(layout.high - layout.low, value_share);
    if (i >= values.size()) continue;  // A flag in the padding has a patch too, but no value.
    const uint32_t low_bytes = uint32_t(values[i]) % (1U << 8 * layout.low);
    values[i] = published::sign_extended(patch << 8 * layout.low | low_bytes, layout.high);
  }
}

}  // namespace undula::reference
