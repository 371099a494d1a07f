// The class model of `ans`: how levels become tokens, and which table codes a token.
//
// A block's levels form a cube (a, b, r), which is (y, x, z) for rank 3 and (y, z, x) otherwise: r runs along
// the axis that is transformed last. The cube is cut into 512 groups of 4x4x4. Each has a class, which says
// how large its levels are; class 0 means all zero. A cell's table follows from the classes around it.
#pragma once

#include "core/geometry.hpp"
#include "core/rans.hpp"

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

// From 16 up, a magnitude's token is the top bits of its float. Below, they are no less than the magnitude.
UNDULA_SHARED uint32_t top_bits_token(float size) { return (bits_as<uint32_t>(size) >> 22) - (2 * 127 - 8); }

// As token_of, without a branch.
UNDULA_SHARED uint32_t token_of_whole_part(float size) {
  return lesser(uint32_t(size), top_bits_token(size));
}

UNDULA_SHARED int signed_token(int32_t level) {
  const int token = token_of(magnitude(level));
  return level < 0 ? -token : token;
}

UNDULA_SHARED constexpr int extra_bits(int token) { return token < plain_tokens ? 0 : token / 2 - 5; }

UNDULA_SHARED constexpr uint32_t smallest_magnitude(int token) {
  return token < plain_tokens ? token : (2U + token % 2) << extra_bits(token);
}

// A short level takes its extra bits in the step of its token.
constexpr int short_tokens = 22;
constexpr int short_levels = smallest_magnitude(short_tokens);

// Where a level's symbol is listed: short levels have one each, and longer ones one for each token.
constexpr int max_entry = short_levels + max_token - short_tokens;

UNDULA_SHARED int level_entry(int32_t level) {
  if (magnitude(level) < short_levels) return level;
  return signed_token(level) + (level < 0 ? -1 : 1) * (short_levels - short_tokens);
}

// A token that a table lacks is this symbol, then token + max_token in 8 plain bits.
constexpr int escape = -128;
constexpr int escape_bits = 8;

// The extra bits of escaped and long levels go in two steps of their own, the lowest first.
constexpr int extra_steps = 2;

UNDULA_SHARED constexpr int bits_in_step(int extra, int step) {
  return clamped(extra - step_bits * step, 0, step_bits);
}

// Spectra fall steeply within a group. So the table of cell (a, b, r) of a group is its class, moved along
// the slope between its two neighbours on each axis:
//
//   (16 class + 8 + sum of slope * (2 * coordinate - 3) - sum of |slope|) / 16, kept within 0 to 39
//
// One multiplication makes the first sum, in bits 22 and up of a product of two numbers with three fields.
struct alignas(8) GroupModel {
  uint32_t slopes;  // along a, b and r, at bits 0, 11 and 22
  uint32_t origin;  // 31 the constant terms 21 | 1, which absorbs borrows | 10 free for the caller 0

  // `has_group` tells whether the first cell of a group lies within the block's edges.
  template <class HasGroup>
  UNDULA_SHARED static GroupModel of(const uint8_t* classes, int group, HasGroup has_group) {
    int constant = 16 * classes[group] + 8;
    uint32_t slopes = 0;
    UNDULA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int stride = 64 >> 3 * axis;
      const int coordinate = group >> (6 - 3 * axis) & 7;
      const int slope = classes[coordinate < 7 && has_group(group + stride) ? group + stride : group] -
                        classes[coordinate > 0 ? group - stride : group];
      constant -= slope * (slope < 0 ? 2 : 4);
      slopes += uint32_t(slope) << 11 * axis;
    }
    return {slopes, uint32_t(constant) << 21 | 1U << 20};
  }

  // The coordinates r, b and a of a position, at bits 0, 11 and 22.
  UNDULA_SHARED static uint32_t fields_of(int position) { return uint32_t(position) * 0x40201U & 0xC01803U; }

  UNDULA_SHARED int unbounded_table(uint32_t fields) const { return int32_t(origin + slopes * fields) >> 25; }
  UNDULA_SHARED int table(int position) const {
    return clamped(unbounded_table(fields_of(position)), 0, class_count - 1);
  }
};

// Blocks under the polynomials have a second set of tables, since their spectra fall much faster.
constexpr int token_tables = 2 * class_count;

// Tables 0 to 39 code a class after the class before it along a. The first layer has none before it, and
// takes table 40 + the block's peak class.
constexpr int class_tables = 2 * class_count;

}  // namespace undula::ans
