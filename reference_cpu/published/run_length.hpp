// The coders that mix zeros and values in one sequence of tokens. Readers take levels that are all zero.
#pragma once

#include "reference_cpu/published/bytes.hpp"

namespace undula::reference {

using Line = int32_t[side];

// `zline`: a length byte for each line, then each line's tokens.
void write_token_lines(ByteWriter& out, std::span<const Line> lines);
void read_token_lines(ByteReader& in, std::span<Line> lines);

// `segrle`: the tokens of a whole block, x fastest, in segments.
void write_token_segments(ByteWriter& out, std::span<const Line> lines);
void read_token_segments(ByteReader& in, std::span<Line> lines);

}  // namespace undula::reference
