// The run-length tokens of `zline` and `segrle`. A token is a signed lead byte, and then an operand of up to
// four bytes. See "Tokens" in docs/format-published.md.
#pragma once

#include "core/published/format.hpp"
#include "core/quantizer.hpp"

namespace undula::published {

enum Lead : int32_t {
  largest_literal = 124,  // A lead of at most this magnitude is the level itself.
  short_run = 127,
  long_run = 125,
  level_16 = -125,
  level_24 = -127,
  level_float = -128,
  line_zero = 0,        // a lone zero in `zline`
  segment_zero = -126,  // a lone zero in `segrle`, where 0 is padding
};

struct Token {
  int32_t lead;
  uint32_t operand;
  uint32_t bytes;  // the length of the lead and the operand
};

UNDULA_SHARED bool is_literal(int32_t level) { return level >= -largest_literal && level <= largest_literal; }

UNDULA_SHARED Token level_token(int32_t level) {
  if (is_literal(level)) return {level, 0, 1};
  if (sign_extended(level, 2) == level) return {level_16, uint32_t(level), 3};
  if (sign_extended(level, 3) == level) return {level_24, uint32_t(level), 4};
  return {level_float, bits_as<uint32_t>(float(level)), 5};
}

// Returns the token for one zero or more.
UNDULA_SHARED Token run_token(uint32_t zeros, Lead lone_zero) {
  if (zeros == 1) return {lone_zero, 0, 1};
  return zeros < 256 ? Token{short_run, zeros, 2} : Token{long_run, zeros, 4};
}

// Returns the length of the token that starts with `lead`, or 0 if there is no such token.
UNDULA_SHARED uint32_t token_bytes(int32_t lead, Lead lone_zero) {
  if (is_literal(lead) || lead == lone_zero) return 1;
  if (lead == short_run) return 2;
  if (lead == level_16) return 3;
  if (lead == level_24 || lead == long_run) return 4;
  return lead == level_float ? 5 : 0;
}

// A token stands for `length` times `level`. A length of 0 marks a malformed token.
struct Run {
  int32_t level;
  uint32_t length;
};

UNDULA_SHARED Run run_of(Token token, Lead lone_zero) {
  if (token.lead == lone_zero) return {0, 1};
  if (token.bytes == 1) return {token.lead, 1};
  if (token.lead > 0) return {0, token.operand};  // Of the longer tokens, only the runs have a positive lead.
  if (token.lead != level_float) return {sign_extended(token.operand, token.bytes - 1), 1};
  const auto level = bits_as<float>(token.operand);
  return representable(level) ? Run{truncate(level), 1} : Run{0, 0};
}

}  // namespace undula::published
