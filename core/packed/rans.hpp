// The rANS step without a division, for the fast backends. Twin: reference_cpu/rans.cpp.
#pragma once

#include "core/rans.hpp"

namespace undula {

// A symbol, together with any bypass bits that share its round, ready for encoding. The textbook step is
//
//   state = (state / frequency) * total + state % frequency + start,   with total = 1024 << bits.
//
// With state % frequency = state - quotient * frequency, that becomes
//
//   state += start + quotient * (total - frequency),
//
// and the quotient comes from a reciprocal, which is exact for states under 2^31.
struct alignas(16) RansSymbol {
  uint32_t multiplier;  // of the frequency's `Divider`
  // Bits 16 to 31 are those of the least state that must be renormalized first, whose other bits are 0.
  // Bits 0 to 4 hold the shift of the `Divider`, and bits 5 to 15 are free for a model's flags.
  uint32_t limit;
  uint32_t start;       // the symbol's cdf, plus 1024 times the value of its bypass bits
  uint32_t complement;  // total - frequency

  UNDULA_SHARED static constexpr RansSymbol of(uint32_t cdf, uint32_t frequency, int bits = 0) {
    const Divider divider = Divider::by(frequency);
    const uint32_t least_too_large = frequency << (31 - probability_bits - bits);
    return {divider.multiplier, least_too_large | divider.shift, cdf, (slot_count << bits) - frequency};
  }

  // The low `count` bits of a value, as a symbol of frequency 1 in a total of 2^count.
  UNDULA_SHARED static constexpr RansSymbol bypass(uint32_t value, int count) {
    const uint32_t mask = (1U << count) - 1;
    return {0, 1U << (31 - count), value & mask, mask};
  }

  // Setting the state's low bits hides the shift and the flags from the comparison.
  UNDULA_SHARED bool needs_renormalizing(uint32_t state) const { return (state | 0xFFFFU) >= limit; }

  UNDULA_SHARED uint32_t encode(uint32_t state) const {
    return state + start + Divider{multiplier, limit & 31}.quotient(state) * complement;
  }
};

// A lane that has nothing to code in a round takes this symbol, which leaves its state as it is.
UNDULA_SHARED constexpr RansSymbol idle_symbol() { return RansSymbol::bypass(0, 0); }

// The entry of a decoding table at slot `state % 1024`, which replaces the search through the cdf.
struct RansSlot {
  uint32_t packed;  // the symbol in bits 24 to 31, slot - cdf in bits 12 to 23, and the frequency below

  UNDULA_SHARED static constexpr RansSlot of(int symbol, uint32_t past_cdf, uint32_t frequency) {
    return {uint32_t(symbol) << 24 | past_cdf << 12 | frequency};
  }

  UNDULA_SHARED int symbol() const { return int32_t(packed) >> 24; }

  // Returns frequency * (state / 1024) + slot - cdf.
  UNDULA_SHARED uint32_t decode(uint32_t state) const {
    return (packed & 0xFFF) * (state >> probability_bits) + (packed >> 12 & 0xFFF);
  }
};

UNDULA_SHARED uint32_t decode_bypass(uint32_t& state, int count) {
  const uint32_t value = state & ((1U << count) - 1);
  state >>= count;
  return value;
}

}  // namespace undula
