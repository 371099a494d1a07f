// Significance part `flat_masks`: the mask of every line.
#include "reference_cpu/published/significance.hpp"

namespace undula::reference {

void write_flat_masks(ByteWriter& out, ConstMasks masks) {
  for (const uint32_t mask : masks) out.write(mask, 4);
}

void read_flat_masks(ByteReader& in, Masks masks) {
  for (uint32_t& mask : masks) mask = in.read(4, significance_share);
}

}  // namespace undula::reference
