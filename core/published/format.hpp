// The sizes and choices that all backends of the published coders agree on; see docs/format-published.md.
#pragma once

#include "core/layout.hpp"

namespace undula::published {

constexpr uint32_t max_width = 4;
constexpr uint32_t mask_bytes = 4 * block_lines;  // a flat mask for every line
constexpr uint32_t occupancy_bytes = block_lines / 8;

// An octree's mode is the length of its significance, and at this length that is the flat masks.
constexpr uint32_t flat_octree = mask_bytes;
constexpr uint32_t max_octree_nodes = 1 + 8 + 64 + 512 + 4096;

// A quadtree's mode is the length of its tree, which is at most that of the row masks, or `flat_quadtree`.
constexpr uint32_t tile_mask_bytes = 4 * side;
constexpr uint32_t flat_quadtree = 255;

constexpr uint32_t segment_bytes = 128;
constexpr uint32_t max_token_bytes = 5;
// A segment ends early only for a token that does not fit.
constexpr uint32_t max_segments =
    divide_up(max_token_bytes * block_samples, segment_bytes - max_token_bytes + 1);

UNDULA_SHARED constexpr uint32_t round_up(uint32_t value, uint32_t unit) {
  return divide_up(value, unit) * unit;
}

// The largest magnitude of a value of 1, 2 or 3 bytes; for 4, of any level.
UNDULA_SHARED constexpr uint32_t largest_of_width(uint32_t width) { return (1U << (8 * width - 1)) - 1; }

// Widths depend on the highest bit alone, so the OR of several magnitudes gives the widest.
UNDULA_SHARED uint32_t width_of(uint32_t magnitude) { return 1 + uint32_t(bit_length(magnitude)) / 8; }

UNDULA_SHARED constexpr int32_t sign_extended(uint32_t bits, uint32_t width) {
  return int32_t(bits << (32 - 8 * width)) >> (32 - 8 * width);
}

// Two bits a line.
UNDULA_SHARED constexpr uint32_t width_table_bytes(uint32_t lines) { return divide_up(lines, 4U); }

// How many values are wider than 1, 2 and 3 bytes.
struct WideCounts {
  uint32_t over_one, over_two, over_three;

  UNDULA_SHARED void add(uint32_t magnitude) {
    over_one += magnitude > largest_of_width(1) ? 1 : 0;
    over_two += magnitude > largest_of_width(2) ? 1 : 0;
    over_three += magnitude > largest_of_width(3) ? 1 : 0;
  }

  UNDULA_SHARED uint32_t over(uint32_t width) const {
    return (width == 1 ? over_one : 0) | (width == 2 ? over_two : 0) | (width == 3 ? over_three : 0);
  }

  UNDULA_SHARED uint32_t widest() const {
    return 1 + min(over_one, 1U) + min(over_two, 1U) + min(over_three, 1U);
  }
};

// The exception bits of PFOR fill whole units of this many bytes.
constexpr uint32_t octree_flag_unit = 4;
constexpr uint32_t quadtree_flag_unit = 1;

// Patched values:  exception bits | the `low` bytes of each value | the other bytes of each exception
struct Pfor {
  uint32_t count, low, high, flag_unit;

  UNDULA_SHARED bool is_valid() const {
    return count <= block_samples && low >= 1 && low <= high && high <= max_width;
  }
  UNDULA_SHARED uint32_t flag_bytes() const { return low < high ? round_up(count, 8 * flag_unit) / 8 : 0; }
  UNDULA_SHARED uint32_t patches_start() const { return flag_bytes() + count * low; }
  UNDULA_SHARED uint32_t bytes(uint32_t exceptions) const {
    return patches_start() + exceptions * (high - low);
  }

  // Of equally short layouts, the one with the widest low part.
  UNDULA_SHARED static Pfor shortest(uint32_t count, WideCounts wide, uint32_t flag_unit) {
    Pfor best = {count, wide.widest(), wide.widest(), flag_unit};
    uint32_t fewest = best.bytes(0);
    UNDULA_UNROLL
    for (uint32_t low = max_width - 1; low > 0; --low) {
      const uint32_t bytes = Pfor{count, low, best.high, flag_unit}.bytes(wide.over(low));
      if (bytes < fewest) best.low = low;
      fewest = min(fewest, bytes);
    }
    return best;
  }

  // `octree` describes its values in a word:  low (8 bits) | high (8) | count (16)
  UNDULA_SHARED constexpr uint32_t word() const { return low | high << 8 | count << 16; }
  UNDULA_SHARED static Pfor of_word(uint32_t word) {
    return {word >> 16, word & 0xFF, word >> 8 & 0xFF, octree_flag_unit};
  }

  // `quadtree` does in a byte:  low (4 bits) | high (4)
  UNDULA_SHARED uint8_t byte() const { return uint8_t(low | high << 4); }
  UNDULA_SHARED static Pfor of_byte(uint32_t byte, uint32_t count) {
    return {count, byte & 0xF, byte >> 4, quadtree_flag_unit};
  }
};

// No encoder writes a longer body, and no decoder takes one.
UNDULA_SHARED constexpr uint32_t max_body_words(Codec codec, int rank) {
  constexpr uint32_t values = max_width * block_samples;
  constexpr uint32_t widths = width_table_bytes(block_lines);
  const uint32_t tile_lengths = rank == 2 ? 2 * side : 0;
  switch (codec) {
    case Codec::zline:
      return (tile_lengths + block_lines + max_token_bytes * block_samples) / 4;
    case Codec::segrle:
      return max_segments * segment_bytes / 4;
    case Codec::bitmap:
      return (mask_bytes + 4 + values) / 4;
    case Codec::bitmap_line:
      return (mask_bytes + widths + values) / 4;
    case Codec::twolevel:
      return (occupancy_bytes + mask_bytes + widths + values) / 4;
    case Codec::octree_line:
      return (4 + mask_bytes + widths + values) / 4;
    case Codec::octree:
    case Codec::octree_ans:
      return (4 + mask_bytes + 4 + values) / 4;
    case Codec::quadtree:
      return (tile_lengths + 2 * side + mask_bytes + values) / 4;
    default:
      return max_coded_words;
  }
}

static_assert(max_body_words(Codec::segrle, 3) <= max_coded_words);
static_assert(max_body_words(Codec::zline, 2) <= max_coded_words);

}  // namespace undula::published
