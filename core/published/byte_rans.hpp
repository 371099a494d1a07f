// The layout of byte rANS, which codes the bytes of a payload under one histogram:
//
//   a header word | a 4-bit weight code for each byte value | rANS stream
//
// A block that this would not shorten keeps its payload as it is. A decoder tells the two apart by the top
// bit of the first word, which the mode of an octree never has.
#pragma once

#include "core/published/format.hpp"
#include "core/rans.hpp"

namespace undula::published {

constexpr uint32_t byte_values = 256;
constexpr uint32_t weight_table_words = byte_values / 8;
constexpr uint32_t byte_stream_start = 1 + weight_table_words;

// A longer payload is kept as it is. A byte takes at most ten bits, so the rANS stream of a payload this long
// still fits the room of a block's levels, where the GPU builds it.
constexpr uint32_t max_modelled_words = 24576;

// The header word has `payload_words` in bits 0 to 14 and `half_words` in bits 15 to 30. Bit 31 is set.
struct ByteRansHeader {
  uint32_t payload_words;  // the length of the payload before rANS
  uint32_t half_words;     // the length of the rANS stream, without its states

  UNDULA_SHARED static bool is_header(uint32_t word) { return word >> 31 != 0; }
  UNDULA_SHARED static ByteRansHeader of_word(uint32_t word) { return {word & 0x7FFF, word >> 15 & 0xFFFF}; }
  UNDULA_SHARED uint32_t word() const { return 1U << 31 | half_words << 15 | payload_words; }

  // Byte i is in lane i % lanes. A lane costs up to a word, so there is only one for every 128 bytes.
  UNDULA_SHARED int lanes() const { return int(min(divide_up(payload_words, 32U), 32U)); }
  UNDULA_SHARED uint32_t rounds() const { return divide_up(4 * payload_words, uint32_t(lanes())); }
  UNDULA_SHARED uint32_t body_words() const {
    return byte_stream_start + rans_stream_words(half_words, lanes());
  }

  // Returns true if a payload of this length may pass through rANS.
  UNDULA_SHARED bool is_modelled() const {
    return payload_words > byte_stream_start && payload_words <= max_modelled_words;
  }
};

}  // namespace undula::published
