// The run-length parts, which code zeros and values together, as one sequence of tokens. Each has a file in
// run_length/. A reader gets levels that are all zero, and throws if its bytes are malformed.
#pragma once

#include "reference_cpu/published/bytes.hpp"

namespace undula::reference {

using LevelLine = int32_t[side];

void write_line_runs(ByteWriter& out, std::span<const LevelLine> lines);
void read_line_runs(ByteReader& in, std::span<LevelLine> lines);

// Segments take only blocks of rank 3.
void write_segment_runs(ByteWriter& out, std::span<const LevelLine> lines);
void read_segment_runs(ByteReader& in, std::span<LevelLine> lines);

}  // namespace undula::reference
