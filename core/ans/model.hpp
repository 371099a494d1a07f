// The class model of `ans`: how levels become tokens, and which table codes a token.
//
// A block's levels form a cube (a, b, r), which is (y, x, z) for rank 3 and (y, z, x) otherwise: r runs along
// the axis that is transformed last. The cube is cut into 512 groups of 4x4x4. Each has a class, which says
// how large its levels are and picks their table; class 0 means all zero.
#pragma once

#include "core/geometry.hpp"

namespace undula::ans {

constexpr int group_count = 512;
constexpr int group_size = 64;
constexpr int class_count = 40;

UNDULA_SHARED constexpr int group_of(int a, int b, int r) { return 64 * (a / 4) + 8 * (b / 4) + r / 4; }
UNDULA_SHARED constexpr int position_of(int a, int b, int r) { return 16 * (a % 4) + 4 * (b % 4) + r % 4; }

struct Cell {
  int a, b, r;
};

UNDULA_SHARED constexpr Cell cell_of(int group, int position) {
  return {4 * (group >> 6) + (position >> 4), 4 * (group >> 3 & 7) + (position >> 2 & 3),
          4 * (group & 7) + (position & 3)};
}

// Magnitudes below 16 are their own token. A larger one is a token for its exponent and its second bit,
// followed by its other bits. A level's token has the level's sign.
constexpr int plain_tokens = 16;
constexpr int max_token = 69;

UNDULA_SHARED int token_of(uint32_t size) {
  if (size < plain_tokens) return int(size);
  const int extra = bit_length(size) - 2;
  return 2 * extra + 8 + int(size >> extra);
}

UNDULA_SHARED int signed_token(int32_t level) {
  const int token = token_of(magnitude(level));
  return level < 0 ? -token : token;
}

UNDULA_SHARED constexpr int extra_bits(int token) { return token < plain_tokens ? 0 : token / 2 - 5; }

UNDULA_SHARED constexpr uint32_t smallest_magnitude(int token) {
  return token < plain_tokens ? token : (2U + token % 2) << extra_bits(token);
}

// A token that a class's table lacks is this symbol, then token + max_token in 8 plain bits.
constexpr int escape = -128;
constexpr int escape_bits = 8;

// Extra bits go in three steps of up to 10, the lowest first.
constexpr int extra_steps = 3;
UNDULA_SHARED constexpr int bits_in_step(int extra, int step) { return clamped(extra - 10 * step, 0, 10); }

// Tables 0 to 39 code a class after the class before it along a. The first layer has none before it, and
// takes table 40 + the block's peak class.
constexpr int class_tables = 2 * class_count;

}  // namespace undula::ans
