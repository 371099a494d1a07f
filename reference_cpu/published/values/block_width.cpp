// Value part `block_width`: a word with the largest width, and then every value at that width.
#include "reference_cpu/published/values.hpp"

namespace undula::reference {

void write_block_width(ByteWriter& out, ConstMasks /*masks*/, ConstValues values) {
  const uint32_t width = largest_width(values);
  out.write(width, 4);
  write_at_width(out, values, width);
}

void read_block_width(ByteReader& in, ConstMasks /*masks*/, Values values) {
  const uint32_t width = in.read(4, fixed_share);
  require_valid(width >= 1 && width <= published::max_width, "its width is not 1 to 4 bytes");
  read_at_width(in, values, width);
}

}  // namespace undula::reference
