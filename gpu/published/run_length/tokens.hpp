// Value part `tokens`. Twin: reference_cpu/published/run_length/tokens.hpp.
//
// Nearly all tokens are literals or short runs, so those are tried first.
#pragma once

#include "core/published/tokens.hpp"
#include "gpu/published/bytes.hpp"

namespace undula::gpu::coders {

UNDULA_DEVICE void write_token(uint8_t*& out, Token token) {
  out[0] = uint8_t(token.lead);
  if (token.bytes > 1) store_bytes(out + 1, token.operand, token.bytes - 1);
  out += token.bytes;
}

UNDULA_DEVICE void write_level(uint8_t*& out, int32_t level) {
  if (is_literal(level)) {
    *out++ = uint8_t(level);
  } else {
    write_token(out, level_token(level));
  }
}

// This reads the tokens that lie from byte `next` to byte `end`.
struct TokenReader {
  const uint8_t* bytes;
  uint32_t next, end;

  // `next` must be under `end`. A malformed token returns a run of length 0.
  UNDULA_DEVICE Run read(Lead lone_zero) {
    const int32_t lead = sign_extended(bytes[next], 1);
    const bool is_run = lead == short_run && next + 1 < end;
    if (!is_run && !is_literal(lead)) return read_rare(lead, lone_zero);
    const Run run = {is_run ? 0 : lead, is_run ? bytes[next + 1] : 1U};
    next += is_run ? 2 : 1;
    return run;
  }

 private:
  UNDULA_DEVICE Run read_rare(int32_t lead, Lead lone_zero) {
    if (lead == level_16 && next + 2 < end) {
      next += 3;
      return {sign_extended(load_bytes(bytes + next - 2, 2), 2), 1};
    }
    const uint32_t size = token_bytes(lead, lone_zero);
    if (size == 0 || next + size > end) return {0, 0};
    const uint32_t operand = size > 1 ? load_bytes(bytes + next + 1, size - 1) : 0;
    next += size;
    return run_of({lead, operand, size}, lone_zero);
  }
};

}  // namespace undula::gpu::coders
