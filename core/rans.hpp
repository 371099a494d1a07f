// The constants of an interleaved rANS stream. reference_cpu/rans.cpp is the coder in its textbook form.
//
// Up to 64 lanes, each with a state of 31 bits, share one array of 16-bit half words. In a round every lane
// codes at most one symbol, and then all lanes renormalize. The lanes that move a half word do so in the
// order of their numbers, which is where a ballot places them. The encoder runs through the rounds backward
// and appends half words, and the decoder takes them from the end.
#pragma once

#include "core/portable.hpp"

namespace undula {

constexpr int probability_bits = 10;
constexpr uint32_t slot_count = 1U << probability_bits;
constexpr int max_lanes = 64;

// Renormalization keeps a state at or above this floor, and under 2^31.
constexpr uint32_t state_floor = 1U << 15;

// A lane moves at most one half word in a round, so a round holds at most this many bits of one lane.
constexpr int max_bypass_bits = 15;

// A state that starts at the floor wastes 15 bits, so the encoder first tries to start lower. That works
// because the decoder stops renormalizing when the half words run out, but only if all lanes have reached the
// floor by the time that the first half word is written. If they have not, the encoder makes another attempt.
UNDULA_SHARED constexpr uint32_t start_state(int attempt) {
  return attempt == 0 ? 1U << 7 : attempt == 1 ? 1U << 12 : state_floor;
}

// A stored stream is its half words, with a zero after an odd number of them, and then a word for each state.
UNDULA_SHARED constexpr uint32_t rans_stream_words(uint32_t half_words, int lanes) {
  return (half_words + 1) / 2 + lanes;
}

}  // namespace undula
