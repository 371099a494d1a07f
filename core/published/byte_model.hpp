// `octree-ans`: the body of `octree` through rANS, under one histogram of its bytes.
//
//   head (a word) | a 4-bit weight code for each byte value | rANS stream
//
// A block that this would not shorten keeps the body of `octree`, whose first word never has its top bit set.
#pragma once

#include "core/published/format.hpp"
#include "core/rans.hpp"

namespace undula::published {

constexpr uint32_t byte_values = 256;
constexpr uint32_t weight_table_words = byte_values / 8;
constexpr uint32_t byte_stream_start = 1 + weight_table_words;

// At ten bits a byte, the worst case, the stream of such a payload still fits the room of a block's levels.
constexpr uint32_t max_modelled_words = 24576;

//   head:  31 set | 30 16-bit words of the stream 15 | 14 words of the payload 0
struct ByteStream {
  uint32_t payload_words, half_words;

  UNDULA_SHARED static bool starts_with(uint32_t word) { return word >> 31 != 0; }
  UNDULA_SHARED static ByteStream of_head(uint32_t word) { return {word & 0x7FFF, word >> 15 & 0xFFFF}; }
  UNDULA_SHARED uint32_t head() const { return 1U << 31 | half_words << 15 | payload_words; }

  // Byte i is in lane i % lanes. A lane costs up to a word, so it gets 128 bytes before another one opens.
  UNDULA_SHARED int lanes() const { return int(min(divide_up(payload_words, 32U), 32U)); }
  UNDULA_SHARED uint32_t steps() const { return divide_up(4 * payload_words, uint32_t(lanes())); }
  UNDULA_SHARED uint32_t body_words() const {
    return byte_stream_start + rans_stream_words(half_words, lanes());
  }

  UNDULA_SHARED bool is_modelled() const {
    return payload_words > byte_stream_start && payload_words <= max_modelled_words;
  }
};

// 0, 1, 2, 4, 8, 12, 16, 24 and so on to 384: about the number of slots that a byte value asks for.
UNDULA_SHARED constexpr uint32_t weight_of(uint32_t code) {
  return code < 4 ? (1U << code) / 2 : (2 + code % 2) << code / 2;
}

// The code of the nearest weight, and 0 only for a value that does not occur.
UNDULA_SHARED uint32_t weight_code(uint32_t count, uint32_t total) {
  uint32_t code = min(count, 1U);
  UNDULA_UNROLL
  for (uint32_t next = 2; next < 16; ++next) {
    code += 2 * slot_count * count > (weight_of(next - 1) + weight_of(next)) * total ? 1 : 0;
  }
  return code;
}

// A sum over byte values, of  weight past the first (23 bits) | whether it occurs (9).  Every value that
// occurs has one slot, and the other slots are shared out by the rest of the weights.
struct WeightSum {
  uint32_t packed;

  UNDULA_SHARED static WeightSum of(uint32_t code) {
    return {code == 0 ? 0 : (weight_of(code) - 1) << 9 | 1};
  }
  UNDULA_SHARED bool fills_slots() const { return packed >> 9 != 0; }

  // Of the values in this sum, where `all` is the whole table's and fills the slots.
  UNDULA_SHARED uint32_t slots(WeightSum all) const {
    return packed % 512 + (packed >> 9) * (slot_count - all.packed % 512) / (all.packed >> 9);
  }
};

UNDULA_SHARED uint32_t stored_code(const uint32_t* table, uint32_t value) {
  return table[value / 8] >> 4 * (value % 8) & 0xF;
}

}  // namespace undula::published
