// Value part `tokens`: levels as run-length tokens. core/published/tokens.hpp defines the tokens.
#pragma once

#include "core/published/tokens.hpp"
#include "reference_cpu/published/run_length.hpp"

namespace undula::reference {

// Calls emit(token) for the levels level_at(0) to level_at(count - 1).
template <class LevelAt, class Emit>
void tokenize(int count, published::Lead lone_zero, LevelAt level_at, Emit emit) {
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

inline void write_token(ByteWriter& out, published::Token token) {
  out.write(token.lead, 1);
  out.write(token.operand, token.bytes - 1);
}

// Reads the next token of a sequence of `count` levels, of which the earlier tokens have covered `covered`.
inline published::Run read_token(ByteReader& in, published::Lead lone_zero, uint32_t covered,
                                 uint32_t count) {
  const int32_t lead = published::sign_extended(in.peek(1)[0], 1);
  const uint32_t bytes = published::token_bytes(lead, lone_zero);
  require_valid(bytes > 0, "a token is unknown");
  const uint32_t operand = load_bytes(in.peek(bytes).data() + 1, bytes - 1);
  const published::Run run = published::run_of({lead, operand, bytes}, lone_zero);
  require_valid(run.length > 0, "a token holds no level");
  require_valid(run.length <= count - covered, "its tokens cover too many levels");
  // A sequence that is all zero still needs one token, which is therefore a fixed cost.
  const Share zeros_share = run.length == count ? fixed_share : significance_share;
  in.read_bytes(bytes, run.level != 0 ? value_share : zeros_share);
  return run;
}

}  // namespace undula::reference
