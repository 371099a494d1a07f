// Significance part `segment_runs`: the tokens of a whole block, in segments of 128 bytes. They cover the
// levels in the order 1024 z + 32 y + x, which runs across the lines.
#include "reference_cpu/published/run_length/tokens.hpp"

namespace undula::reference {

void write_segment_runs(ByteWriter& out, std::span<const LevelLine> lines) {
  using published::segment_bytes;
  const auto level_at = [&](int i) { return lines[i % block_lines][i / block_lines]; };
  tokenize(block_samples, published::segment_zero, level_at, [&](published::Token token) {
    if (out.size() % segment_bytes + token.bytes > segment_bytes) out.pad_to(segment_bytes);
    write_token(out, token);
  });
  out.pad_to(segment_bytes);
}

void read_segment_runs(ByteReader& in, std::span<LevelLine> lines) {
  uint32_t i = 0;
  while (in.left() > 0) {
    ByteReader segment = in.split(published::segment_bytes);
    // A first byte of 0 starts the padding.
    while (segment.left() > 0 && segment.peek(1)[0] != 0) {
      const published::Run run = read_token(segment, published::segment_zero, i, block_samples);
      lines[i % block_lines][i / block_lines] = run.level;
      i += run.length;
    }
    segment.read_bytes(segment.left(), fixed_share);
  }
  require_valid(i == block_samples, "its tokens cover too few levels");
}

}  // namespace undula::reference
