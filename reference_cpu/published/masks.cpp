#include "reference_cpu/published/significance.hpp"

namespace undula::reference {

void write_flat_masks(ByteWriter& out, ConstMasks masks) {
  for (const uint32_t mask : masks) out.put(mask, 4);
}

void read_flat_masks(ByteReader& in, Masks masks) {
  for (uint32_t& mask : masks) mask = in.get(4, significance_part);
}

void write_occupied_masks(ByteWriter& out, ConstMasks masks) {
  uint8_t* const occupancy = out.reserve(published::occupancy_bytes);
  for (int line = 0; line < block_lines; ++line) {
    if (masks[line] == 0) continue;
    occupancy[line / 8] |= 1 << line % 8;
    out.put(masks[line], 4);
  }
}

void read_occupied_masks(ByteReader& in, Masks masks) {
  const auto occupancy = in.take(published::occupancy_bytes, significance_part);
  for (int line = 0; line < block_lines; ++line) {
    if ((occupancy[line / 8] >> line % 8 & 1) == 0) continue;
    masks[line] = in.get(4, significance_part);
    require_valid(masks[line] != 0, "an occupied line is empty");
  }
}

}  // namespace undula::reference
