#include "reference_cpu/published/run_length.hpp"

#include "core/published/tokens.hpp"

namespace undula::reference {
namespace {

using published::Lead, published::Run, published::Token;

template <class LevelAt, class Emit>
void tokenize(int count, Lead lone_zero, LevelAt level_at, Emit emit) {
  uint32_t zeros = 0;
  for (int i = 0; i < count; ++i) {
    if (level_at(i) == 0) {
      ++zeros;
      continue;
    }
    if (zeros > 0) emit(published::run_token(zeros, lone_zero));
    emit(published::level_token(level_at(i)));
    zeros = 0;
  }
  if (zeros > 0) emit(published::run_token(zeros, lone_zero));
}

void write_token(ByteWriter& out, Token token) {
  out.put(token.lead, 1);
  out.put(token.operand, token.bytes - 1);
}

// Reads a token that covers at most `room` levels. `whole` is the run that counts as a fixed cost.
Run read_run(ByteReader& in, Lead lone_zero, uint32_t room, uint32_t whole) {
  Token token = {int8_t(in.peek()), 0, 0};
  token.bytes = published::token_bytes(token.lead, lone_zero);
  require_valid(token.bytes > 0, "a token is unknown");
  ByteReader field = in.split(token.bytes);
  token.operand = load_bytes(ByteReader(field).take(token.bytes, nullptr).data() + 1, token.bytes - 1);
  const Run run = published::run_of(token, lone_zero);
  require_valid(run.length > 0, "a token holds no level");
  require_valid(run.length <= room, "its tokens cover too many levels");
  const Part zeros_part = run.length == whole ? fixed_part : significance_part;
  field.take(token.bytes, run.level != 0 ? value_part : zeros_part);
  return run;
}

}  // namespace

void write_token_lines(ByteWriter& out, std::span<const Line> lines) {
  uint8_t* length = out.reserve(lines.size());
  for (const Line& line : lines) {
    const uint32_t start = out.size();
    const auto level_at = [&](int i) { return line[i]; };
    tokenize(side, published::line_zero, level_at, [&](Token token) { write_token(out, token); });
    *length++ = uint8_t(out.size() - start);
  }
}

void read_token_lines(ByteReader& in, std::span<Line> lines) {
  const auto lengths = in.take(lines.size(), fixed_part);
  for (size_t line = 0; line < lines.size(); ++line) {
    ByteReader tokens = in.split(lengths[line]);
    for (uint32_t i = 0; i < side;) {
      const Run run = read_run(tokens, published::line_zero, side - i, side);
      lines[line][i] = run.level;
      i += run.length;
    }
    tokens.finish();
  }
}

void write_token_segments(ByteWriter& out, std::span<const Line> lines) {
  using published::segment_bytes;
  const auto level_at = [&](int i) { return lines[i % block_lines][i / block_lines]; };
  tokenize(block_samples, published::segment_zero, level_at, [&](Token token) {
    if (out.size() % segment_bytes + token.bytes > segment_bytes) out.pad_to(segment_bytes);
    write_token(out, token);
  });
  out.pad_to(segment_bytes);
}

void read_token_segments(ByteReader& in, std::span<Line> lines) {
  uint32_t i = 0;
  while (in.left() > 0) {
    ByteReader segment = in.split(published::segment_bytes);
    while (segment.left() > 0 && segment.peek() != 0) {
      const Run run = read_run(segment, published::segment_zero, block_samples - i, block_samples);
      lines[i % block_lines][i / block_lines] = run.level;
      i += run.length;
    }
    segment.take(segment.left(), fixed_part);
  }
  require_valid(i == block_samples, "its tokens cover too few levels");
}

}  // namespace undula::reference
