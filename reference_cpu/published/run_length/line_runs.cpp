// Significance part `line_runs`: a length byte for each line, and then each line's tokens.
#include "reference_cpu/published/run_length/tokens.hpp"

namespace undula::reference {

void write_line_runs(ByteWriter& out, std::span<const LevelLine> lines) {
  uint8_t* length = out.reserve(lines.size());
  for (const LevelLine& line : lines) {
    const uint32_t start = out.size();
    const auto level_at = [&](int i) { return line[i]; };
    tokenize(side, published::line_zero, level_at, [&](published::Token token) { write_token(out, token); });
    *length++ = uint8_t(out.size() - start);
  }
}

void read_line_runs(ByteReader& in, std::span<LevelLine> lines) {
  const auto lengths = in.read_bytes(lines.size(), fixed_share);
  for (size_t line = 0; line < lines.size(); ++line) {
    ByteReader tokens = in.split(lengths[line]);
    for (uint32_t i = 0; i < side;) {
      const published::Run run = read_token(tokens, published::line_zero, i, side);
      lines[line][i] = run.level;  // Only zeros come in longer runs, and those are there already.
      i += run.length;
    }
    tokens.finish();
  }
}

}  // namespace undula::reference
