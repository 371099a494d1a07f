// Stage: coder of the published codecs. It turns a block's levels into its body and back, with the parts that
// the codec's row of the table names. See docs/format-published.md.
#pragma once

#include <span>

#include "core/block_kernels.hpp"
#include "core/published/format.hpp"

namespace undula::reference {

// `tiles` counts the tiles of a rank 2 block, and the lines past them are not read. Every level must be exact
// as a float, with a magnitude below 2^31. `body` must have room for `published::max_body_words`.
CodedBlock encode_levels(Codec codec, int tiles, const Levels& levels, uint32_t* body, int rank);

// Sets every level. Throws Fault::corrupt if the body is malformed.
void decode_levels(Codec codec, int tiles, std::span<const uint32_t> body, Levels& levels, int rank);

// This says what a block's payload is spent on. The three shares add up to its `payload_bytes`.
struct ByteBreakdown {
  uint32_t fixed = 0;         // line lengths, the tokens of empty lines, modes, block widths, tables, padding
  uint32_t significance = 0;  // masks, trees and the other tokens of zeros
  uint32_t values = 0;        // with their line widths and exception bits
};

ByteBreakdown break_down(Codec codec, int tiles, std::span<const uint32_t> body, int rank);

}  // namespace undula::reference
