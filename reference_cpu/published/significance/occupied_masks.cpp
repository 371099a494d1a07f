// Significance part `occupied_masks`: a bit for each line that says whether it is occupied, and then the
// masks of the occupied lines.
#include "reference_cpu/published/significance.hpp"

namespace undula::reference {

void write_occupied_masks(ByteWriter& out, ConstMasks masks) {
  uint8_t* const occupancy = out.reserve(masks.size() / 8);
  for (size_t line = 0; line < masks.size(); ++line) {
    if (masks[line] == 0) continue;
    occupancy[line / 8] |= 1 << line % 8;
    out.write(masks[line], 4);
  }
}

void read_occupied_masks(ByteReader& in, Masks masks) {
  const auto occupancy = in.read_bytes(masks.size() / 8, significance_share);
  for (size_t line = 0; line < masks.size(); ++line) {
    if ((occupancy[line / 8] >> line % 8 & 1) == 0) continue;
    masks[line] = in.read(4, significance_share);
    require_valid(masks[line] != 0, "an occupied line is empty");
  }
}

}  // namespace undula::reference
