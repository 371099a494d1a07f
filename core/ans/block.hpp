// The body of an `ans` block, and the arithmetic of its decoder.
//
//   constant:  head | sample
//   coded:     head | offset sample, if any | the lists that it has | rANS stream, if any group is live
#pragma once

#include "core/ans/model.hpp"
#include "core/basis.hpp"
#include "core/quantizer.hpp"
#include "core/rans.hpp"

namespace undula::ans {

// The three coded kinds differ in their transform. Kinds 4 to 15 are free for later versions.
enum Kind : uint32_t { dct_kind = 0, constant_kind = 1, wavelet_kind = 2, polynomial_kind = 3 };

UNDULA_SHARED Basis basis_of(uint32_t kind) {
  return kind == wavelet_kind ? Basis::wavelet : kind == polynomial_kind ? Basis::polynomial : Basis::dct;
}

// In the order in which they are stored and applied.
enum List : int { small_corrections, large_corrections, gap_corners, patches, list_count };

constexpr uint32_t no_lanes = 7;

// The first word, from its lowest bit up.
struct Head {
  uint32_t kind : 4;
  uint32_t lane_shift : 3;  // 2^lane_shift lanes, or `no_lanes`: every class is 0
  uint32_t last_a : 3;      // the groups past these coordinates have class 0
  uint32_t last_b : 3;
  uint32_t last_r : 3;
  uint32_t peak : 6;     // the largest class
  uint32_t stretch : 4;  // see stretch_factor
  uint32_t has_offset : 1;
  uint32_t odd : 1;    // the rANS stream has an odd number of 16-bit words
  uint32_t lists : 4;  // a bit per List
};
static_assert(sizeof(Head) == 4);

UNDULA_SHARED Head head_of(uint32_t word) { return bits_as<Head>(word); }
UNDULA_SHARED uint32_t word_of(Head head) { return bits_as<uint32_t>(head); }
UNDULA_SHARED bool is_coded(Head head) { return head.kind != constant_kind && head.kind <= polynomial_kind; }
UNDULA_SHARED int first_table(Head head) { return head.kind == polynomial_kind ? class_count : 0; }
UNDULA_SHARED int layer_size(Head head) { return int((head.last_b + 1) * (head.last_r + 1)); }

// Entry i of a layer of classes, r fastest. The bytes are 256 / width, rounded up, which divides exactly
// under 64.
UNDULA_SHARED int group_in_layer(Head head, int layer, int i) {
  const int width = int(head.last_r) + 1;
  const int b = (i * int((0x20252B3440568000ULL >> 8 * head.last_r & 0xFF) | (width == 1 ? 256 : 0))) >> 8;
  return 64 * layer + 8 * b + i - b * width;
}

// A block's step is the stream's times 1, 1.25, 1.5, 1.75, 2, 2.5, ... 14.
UNDULA_SHARED float stretch_factor(uint32_t stretch) {
  const uint32_t quarters = (4 + stretch % 4) << (stretch >> 2);
  return float(quarters) / 4;
}

// From a level to its coefficient, in working values.
struct Dequantizer {
  float step, one, rest;

  UNDULA_SHARED static Dequantizer of(const Quantization& quantization, float stream_step, Head head) {
    return {stream_step * stretch_factor(head.stretch), 1 + float(quantization.centre_one) / 256,
            float(quantization.centre_rest) / 256};
  }

  UNDULA_SHARED float operator()(int32_t level) const {
    const float value = float(level);
    const float size = magnitude(value);
    return __builtin_copysignf(size > 1 ? size + rest : size * one, value) * step;
  }
};

// A correction's payload is 2 (|r| - 1), plus 1 for a negative r; it moves a sample by r units of 1.75
// bounds. With 2 bounds, a sample just outside would land just inside the other edge, where rounding may tip
// it out.
constexpr int max_correction_bits = 16;

template <class Sample>
UNDULA_SHARED Sample correction_unit(double bound) {
  return Sample(lesser(1.75 * bound, sizeof(Sample) == 4 ? double(__FLT_MAX__) : __DBL_MAX__));
}

template <class Sample>
UNDULA_SHARED Sample corrected(Sample decoded, uint32_t payload, Sample unit) {
  const Sample units = Sample((payload >> 1) + 1);
  return Scaling<Sample>::saturated(fused(payload % 2 == 1 ? -units : units, unit, decoded));
}

// A list names samples by position 1024 z + 32 x + y, in rising order, each with a payload (Elias-Fano):
//
//   word: count | payload bits << 16
//   the gap sample, for `gap_corners`
//   bits, lowest first: for entry i, a one at (position >> low_bits) + i; padding to a word
//   bits: for each entry, its position's low bits and then its payload; padding to a word
struct ListLayout {
  uint32_t count, payload_bits, low_bits;
  uint32_t high_start, low_start, words;  // in words from the list's first

  UNDULA_SHARED static ListLayout of(int list, uint32_t count, uint32_t payload_bits, uint32_t sample_words) {
    const uint32_t low_bits = bit_length(block_samples / count) - 1;
    const uint32_t high_start = 1 + (list == gap_corners ? sample_words : 0);
    const uint32_t low_start = high_start + divide_up(count + ((block_samples - 1U) >> low_bits), 32U);
    return {count,      payload_bits, low_bits,
            high_start, low_start,    low_start + divide_up(count * (low_bits + payload_bits), 32U)};
  }

  // From a list's first word; `words` is 0 if no encoder writes that.
  UNDULA_SHARED static ListLayout read(int list, uint32_t word, uint32_t sample_words) {
    const uint32_t count = word & 0xFFFF;
    const uint32_t bits = word >> 16;
    const bool fits = list == patches       ? bits == 32 * sample_words
                      : list == gap_corners ? bits == 0
                                            : bits >= 1 && bits <= max_correction_bits;
    return fits && count >= 1 && count <= block_samples ? of(list, count, bits, sample_words) : ListLayout{};
  }

  UNDULA_SHARED uint32_t first_word() const { return count | payload_bits << 16; }
  UNDULA_SHARED uint32_t entry_bit(uint32_t i) const {
    return 32 * low_start + i * (low_bits + payload_bits);
  }
};

// Bit i of the result is the parity of bits 0 to i.
UNDULA_SHARED uint32_t running_parity(uint32_t word) {
  for (int shift = 1; shift < 32; shift *= 2) word ^= word << shift;
  return word;
}

// Up to 32 bits. Touches no word past the one that holds the last of them.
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

UNDULA_SHARED uint64_t sample_bits(float sample) { return bits_as<uint32_t>(sample); }
UNDULA_SHARED uint64_t sample_bits(double sample) { return bits_as<uint64_t>(sample); }

template <class Sample>
UNDULA_SHARED void write_sample(uint32_t* words, Sample sample) {
  words[0] = uint32_t(sample_bits(sample));
  if constexpr (sizeof(Sample) == 8) words[1] = uint32_t(sample_bits(sample) >> 32);
}

// Where the parts of a coded body lie, in words.
struct Parts {
  bool sound;
  uint32_t rans_start, half_words;
};

UNDULA_SHARED uint32_t lists_start(Head head, uint32_t sample_words) {
  return 1 + head.has_offset * sample_words;
}

UNDULA_SHARED Parts find_parts(const uint32_t* body, uint32_t words, uint32_t sample_words) {
  const Head head = head_of(body[0]);
  if (!is_coded(head) || head.peak >= class_count) return {};
  uint32_t at = lists_start(head, sample_words);
  for (int list = 0; list < list_count; ++list) {
    if ((head.lists >> list & 1) == 0) continue;
    const uint32_t length = at < words ? ListLayout::read(list, body[at], sample_words).words : 0;
    if (length == 0) return {};
    at += length;
  }
  if (head.lane_shift == no_lanes) return {at == words, at, 0};
  const uint32_t lanes = 1U << head.lane_shift;
  if (at + lanes + head.odd > words) return {};
  return {true, at, 2 * (words - at - lanes) - head.odd};
}

UNDULA_SHARED bool is_constant(const uint32_t* body, uint32_t words, uint32_t sample_words) {
  return body[0] == constant_kind && words == 1 + sample_words;
}

}  // namespace undula::ans
