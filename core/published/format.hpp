// The constants and fields of the published coders, under the names that docs/format-published.md gives them.
//
// A coder is put together from parts, which its row of the codec table names. A significance part says which
// levels are not zero, and a value part stores those. A payload is what the two write for a block of rank 3,
// or for one tile of a block of rank 2.
#pragma once

#include "core/codecs.hpp"
#include "core/layout.hpp"

namespace undula::published {

UNDULA_SHARED constexpr uint32_t round_up(uint32_t value, uint32_t unit) {
  return divide_up(value, unit) * unit;
}

// ---- Significance

constexpr uint32_t mask_bytes = 4 * block_lines;  // the flat masks of a block
constexpr uint32_t tile_mask_bytes = 4 * side;    // the flat masks of a tile
constexpr uint32_t occupancy_bytes = block_lines / 8;

// An octree's mode is the length of its significance in bytes. At this length, the flat masks replace the
// tree.
constexpr uint32_t flat_octree = mask_bytes;
constexpr uint32_t max_octree_nodes = 1 + 8 + 64 + 512 + 4096;

// A quadtree's mode is the length of its tree in bytes. If that would exceed `tile_mask_bytes`, the flat
// masks replace the tree, and the mode is this one.
constexpr uint32_t flat_quadtree = 255;
constexpr uint32_t max_quadtree_nodes = 1 + 4 + 16 + 64 + 256;

// After an octree, the padding to a whole word counts as part of the payload.
constexpr bool pads_payload(const PublishedParts& parts) {
  return parts.significance == SignificancePart::octree;
}

// ---- Run-length tokens

constexpr uint32_t segment_bytes = 128;
constexpr uint32_t max_token_bytes = 5;
// A segment ends early only for a token that does not fit, so it has at most four bytes of padding.
constexpr uint32_t max_segments =
    divide_up(max_token_bytes * block_samples, segment_bytes - max_token_bytes + 1);

// ---- Values

// A value's width is the number of bytes that it needs.
constexpr uint32_t max_width = 4;

// Returns the largest magnitude that a value of this width can have.
UNDULA_SHARED constexpr uint32_t largest_of_width(uint32_t width) { return (1U << (8 * width - 1)) - 1; }

// Returns the two's complement number in the lowest `width` bytes of `bits`.
UNDULA_SHARED constexpr int32_t sign_extended(uint32_t bits, uint32_t width) {
  return int32_t(bits << (32 - 8 * width)) >> (32 - 8 * width);
}

// A table of line widths has two bits for each line.
UNDULA_SHARED constexpr uint32_t width_table_bytes(uint32_t lines) { return divide_up(lines, 4U); }

// The flags of PFOR are padded to a multiple of this many bytes.
constexpr uint32_t block_flag_unit = 4;
constexpr uint32_t tile_flag_unit = 1;

// The layout of `count` values under PFOR. An exception is a value that is wider than `low`, and its patch is
// its next `high - low` bytes:
//
//   a flag for each value, set for the exceptions | the `low` bytes of each value | the patches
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

  // A block stores the layout in a word:  low (8 bits) | high (8) | count (16)
  UNDULA_SHARED constexpr uint32_t word() const { return low | high << 8 | count << 16; }
  UNDULA_SHARED static Pfor of_word(uint32_t word) {
    return {word >> 16, word & 0xFF, word >> 8 & 0xFF, block_flag_unit};
  }

  // A tile stores it in a byte:  low (4 bits) | high (4)
  UNDULA_SHARED uint8_t byte() const { return uint8_t(low | high << 4); }
  UNDULA_SHARED static Pfor of_byte(uint32_t byte, uint32_t count) {
    return {count, byte & 0xF, byte >> 4, tile_flag_unit};
  }
};

// ---- The longest body

// The next two functions return the most bytes that a part adds to a payload of this many lines.
constexpr uint32_t max_bytes(SignificancePart part, uint32_t lines) {
  switch (part) {
    case SignificancePart::line_runs:
      return lines;  // the lengths
    case SignificancePart::segment_runs:
      return max_segments * segment_bytes - max_token_bytes * block_samples;  // the padding
    case SignificancePart::flat_masks:
      return 4 * lines;
    case SignificancePart::occupied_masks:
      return lines / 8 + 4 * lines;
    case SignificancePart::octree:
      return 4 + mask_bytes;
    case SignificancePart::quadtree:
      return 1 + tile_mask_bytes;
  }
  return 0;
}

constexpr uint32_t max_bytes(ValuePart part, uint32_t lines) {
  const uint32_t levels = side * lines;
  switch (part) {
    case ValuePart::tokens:
      return max_token_bytes * levels;
    case ValuePart::block_width:
      return 4 + max_width * levels;
    case ValuePart::line_widths:
    case ValuePart::occupied_line_widths:
      return width_table_bytes(lines) + max_width * levels;
    case ValuePart::pfor:
      return (lines == block_lines ? 4 : 1) + max_width * levels;
  }
  return 0;
}

// No encoder writes a longer body, and no decoder takes one. Byte rANS never lengthens a body.
constexpr uint32_t max_body_words(const PublishedParts& parts, int rank) {
  const uint32_t lines = rank == 2 ? side : block_lines;
  const uint32_t payload = max_bytes(parts.significance, lines) + max_bytes(parts.values, lines);
  // A block of rank 2 has up to 32 tiles, and stores the length of each in two bytes.
  return uint32_t(words_for(rank == 2 ? side * (2 + payload) : payload));
}

inline uint32_t max_body_words(Codec codec, int rank) { return max_body_words(row_of(codec).parts, rank); }

}  // namespace undula::published
