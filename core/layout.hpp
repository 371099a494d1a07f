// The container. Every part is a whole number of little-endian 32-bit words, padded with zeros:
//
//   header | shape (a u64 per axis) | metadata | index (a u16 per block) | records
//
// A record is a checksum word and then the block's body. An index entry is the length of the body in
// words; `empty_entry` (all levels 0) has no record, and `raw_entry` has the block's samples as its body,
// x fastest, without padding.
#pragma once

#include "core/settings.hpp"

namespace undula {

constexpr uint32_t stream_magic = 0x444E5589;  // 0x89 "UND"
constexpr uint8_t latest_format_version = 2;
constexpr uint16_t empty_entry = 0;
constexpr uint16_t raw_entry = 0xFFFF;

// No coded body is longer: five bytes a coefficient, and the tables of a run of tiles or of segments.
constexpr uint32_t max_coded_words = 43008;

// The header, word by word.
enum HeaderWord {
  magic_word = 0,
  identity_word = 1,       // bytes: version, sample type, codec, axes
  checksum_word = 2,       // of all words before the records, this one taken as 0
  blocking_word = 3,       // bytes: rank, centre_one, centre_rest, flags
  step_word = 4,           // binary64
  bound_word = 6,          // binary64
  payload_bytes_word = 8,  // u64: the coded blocks alone, without checksums, tile lengths or padding
  metadata_bytes_word = 10,
  shape_word = 11,
};

// The header's flags. A stream that sets any has at least the format version below.
enum HeaderFlag : uint8_t { lapped_flag = 1, components_flag = 2, restoration_flag = 4, known_flags = 7 };
constexpr uint8_t flags_format_version = 2;

UNDULA_SHARED constexpr uint64_t words_for(uint64_t bytes) { return (bytes + 3) / 4; }
UNDULA_SHARED constexpr uint64_t metadata_start(int axes) { return shape_word + 2 * uint64_t(axes); }

UNDULA_SHARED constexpr uint64_t index_start(int axes, uint32_t metadata_bytes) {
  return metadata_start(axes) + words_for(metadata_bytes);
}

UNDULA_SHARED constexpr uint64_t records_start(int axes, uint32_t metadata_bytes, uint32_t blocks) {
  return index_start(axes, metadata_bytes) + words_for(2 * uint64_t(blocks));
}

UNDULA_SHARED constexpr uint32_t pack_bytes(uint8_t a, uint8_t b, uint8_t c, uint8_t d) {
  return a | uint32_t(b) << 8 | uint32_t(c) << 16 | uint32_t(d) << 24;
}

UNDULA_SHARED uint32_t raw_words(const Grid& grid, SampleType type, uint32_t block) {
  return samples_in_block(grid, block) * sample_bytes(type) / 4;
}

UNDULA_SHARED uint32_t record_words(const Grid& grid, SampleType type, uint32_t block, uint16_t entry) {
  if (__builtin_expect(entry == raw_entry, 0)) return 1 + raw_words(grid, type, block);
  return entry == empty_entry ? 0 : 1 + entry;
}

// Whether a header's numbers are ones that an encoder writes.
UNDULA_SHARED bool is_valid(const Quantization& quantization, SampleType type) {
  return usable_step(quantization.step, type) == quantization.step && quantization.bound >= 0 &&
         is_finite(quantization.bound);
}

// A checksum is a seed plus one term per word, modulo 2^32, so threads may add terms in any order. A term
// is a bijection of its word: damage within one word always changes the sum.
UNDULA_SHARED constexpr uint32_t checksum_term(uint32_t word, uint32_t position) {
  uint32_t mixed = word + (position + 1) * 0x9E3779B1U;
  mixed = (mixed ^ mixed >> 16) * 0x85EBCA6BU;
  mixed = (mixed ^ mixed >> 13) * 0xC2B2AE35U;
  return mixed ^ mixed >> 16;
}

// Tells whether a header is of a later format version, given its `identity_word`, the sum of its preamble's
// terms and its stored checksum. It is not if the checksum holds once a known version is put in its place:
// then the version number itself is damaged.
UNDULA_SHARED constexpr bool is_later_version(uint32_t identity, uint32_t sum, uint32_t stored) {
  bool later = (identity & 0xFF) > latest_format_version;
  for (uint32_t known = 1; known <= latest_format_version; ++known) {
    const uint32_t repaired = (identity & ~0xFFU) | known;
    later = later &&
            sum - checksum_term(identity, identity_word) + checksum_term(repaired, identity_word) != stored;
  }
  return later;
}

// A record's seed ties it to its block. The header's seed is 0.
UNDULA_SHARED constexpr uint32_t record_seed(uint32_t block) { return checksum_term(block, 0xFFFFFFFEU); }

}  // namespace undula
