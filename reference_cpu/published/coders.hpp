// The block coders of the published codecs: quantized levels to a body and back.
#pragma once

#include <span>

#include "core/block_kernels.hpp"
#include "core/published/format.hpp"

namespace undula::reference {

// `slices` is the number of tiles in a rank 2 block; the lines of the others are not read. Levels are exact
// floats of a magnitude below 2^31. `body` has room for `published::max_body_words`.
CodedBlock encode_levels(Codec codec, int slices, const Levels& levels, uint32_t* body, int rank);

// Sets every level. Throws Fault::corrupt if the body is malformed.
void decode_levels(Codec codec, int slices, std::span<const uint32_t> body, Levels& levels, int rank);

// What a block's payload is spent on. The three add up to its `payload_bytes`.
struct ByteBreakdown {
  uint32_t fixed = 0;         // line lengths, the tokens of empty lines, modes, block widths, tables, padding
  uint32_t significance = 0;  // masks, trees and the other tokens of zeros
  uint32_t values = 0;        // with their line widths and exception bits
};

ByteBreakdown break_down(Codec codec, int slices, std::span<const uint32_t> body, int rank);

}  // namespace undula::reference
