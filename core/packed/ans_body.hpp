// Random access to the parts of an `ans` body, for the fast backends. The oracle reads a body from front to
// back instead, in reference_cpu/ans/codec.cpp and outliers.cpp.
#pragma once

#include "core/ans/format.hpp"

namespace undula::ans {

// Where the parts of an outlier list lie. A list names samples by their position 1024 z + 32 x + y, in rising
// order and in Elias-Fano code, each with a payload:
//
//   a word with the count, and from bit 16 the number of payload bits
//   the missing value, in the list of mask corners
//   the high bits: entry i sets bit (position >> low_bits) + i; padded to a word
//   for each entry, the low bits of its position and then its payload; padded to a word
struct ListLayout {
  uint32_t count, payload_bits, low_bits;
  uint32_t high_start, low_start, words;  // in words from the start of the list

  UNDULA_SHARED static ListLayout of(int list, uint32_t count, uint32_t payload_bits, uint32_t sample_words) {
    const uint32_t low_bits = bit_length(block_samples / count) - 1;
    const uint32_t high_start = 1 + (list == mask_corners ? sample_words : 0);
    const uint32_t low_start = high_start + divide_up(count + ((block_samples - 1U) >> low_bits), 32U);
    const uint32_t words = low_start + divide_up(count * (low_bits + payload_bits), 32U);
    return {count, payload_bits, low_bits, high_start, low_start, words};
  }

  // Reads a list's first word. The layout has no words if the first word is malformed.
  UNDULA_SHARED static ListLayout read(int list, uint32_t word, uint32_t sample_words) {
    const uint32_t count = word & 0xFFFF;
    const uint32_t bits = word >> 16;
    const bool fits = list == verbatim_samples ? bits == 32 * sample_words
                      : list == mask_corners   ? bits == 0
                                               : bits >= 1 && bits <= max_correction_bits;
    return fits && count >= 1 && count <= block_samples ? of(list, count, bits, sample_words) : ListLayout{};
  }

  UNDULA_SHARED uint32_t first_word() const { return count | payload_bits << 16; }
  // The bit at which entry i starts, counted from the start of the list.
  UNDULA_SHARED uint32_t entry_bit(uint32_t i) const {
    return 32 * low_start + i * (low_bits + payload_bits);
  }
};

// Bit i of the result is the parity of bits 0 to i. That turns a column's mask corners into its mask.
UNDULA_SHARED uint32_t running_parity(uint32_t word) {
  for (int shift = 1; shift < 32; shift *= 2) word ^= word << shift;
  return word;
}

// Reads up to 32 bits, and touches no word past the one that holds the last of them.
UNDULA_SHARED uint32_t read_bits(const uint32_t* words, uint32_t first, uint32_t count) {
  if (count == 0) return 0;
  const uint64_t pair = words[first / 32] | uint64_t(words[(first + count - 1) / 32]) << 32;
  return uint32_t(pair >> first % 32 & ((uint64_t(1) << count) - 1));
}

template <class Sample>
UNDULA_SHARED Sample read_sample(const uint32_t* words, uint32_t first_bit = 0) {
  const uint32_t low = read_bits(words, first_bit, 32);
  if constexpr (sizeof(Sample) == 4) {
    return bits_as<Sample>(low);
  } else {
    return bits_as<Sample>(low | uint64_t(read_bits(words, first_bit + 32, 32)) << 32);
  }
}

template <class Sample>
UNDULA_SHARED void write_sample(uint32_t* words, Sample sample) {
  words[0] = uint32_t(sample_bits(sample));
  if constexpr (sizeof(Sample) == 8) words[1] = uint32_t(sample_bits(sample) >> 32);
}

// Whether the header is that of a coded body, of a kind that a lapped or an unlapped stream may have.
UNDULA_SHARED bool is_coded(BlockHeader header, bool lapped) {
  if (lapped) return header.kind == lapped_kind && header.has_offset == 0;
  return header.kind != constant_kind && header.kind < lapped_kind;
}

UNDULA_SHARED bool is_constant(const uint32_t* body, uint32_t words, uint32_t sample_words) {
  return body[0] == constant_kind && words == 1 + sample_words;
}

// The word of a coded body at which its outlier lists start.
UNDULA_SHARED uint32_t lists_start(BlockHeader header, uint32_t sample_words) {
  return 1 + header.has_offset * sample_words;
}

// Where the rANS stream of a coded body lies. It is valid if all parts fit the body's length.
struct Parts {
  bool valid;
  uint32_t rans_start, half_words;
};

UNDULA_SHARED Parts find_parts(const uint32_t* body, uint32_t words, uint32_t sample_words,
                               bool lapped = false) {
  const BlockHeader header = header_of(body[0]);
  if (!is_coded(header, lapped) || header.peak_context >= context_count) return {};
  uint32_t at = lists_start(header, sample_words);
  for (int list = 0; list < list_count; ++list) {
    if ((header.lists >> list & 1) == 0) continue;
    const uint32_t length = at < words ? ListLayout::read(list, body[at], sample_words).words : 0;
    if (length == 0) return {};
    at += length;
  }
  if (header.log_lanes == no_lanes) return {at == words, at, 0};
  const uint32_t lanes = 1U << header.log_lanes;
  if (at + lanes + header.odd_half_words > words) return {};
  return {true, at, 2 * (words - at - lanes) - header.odd_half_words};
}

}  // namespace undula::ans
