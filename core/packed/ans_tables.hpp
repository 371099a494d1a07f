// The fixed frequencies of `ans`, expanded into tables that code a level with one look-up.
// Twin: reference_cpu/ans/entropy.cpp, which works from the cdfs.
#pragma once

#include "core/packed/ans_contexts.hpp"
#include "core/packed/rans.hpp"

namespace undula::ans {

// An encoding table has an entry for each level of a short token, with its extra bits already in the symbol,
// and one entry for each long token. The entries run from -max_entry to max_entry, and the entry after them
// holds the idle symbol, for a cell past the block's edges.
constexpr int short_levels = smallest_magnitude(short_tokens);
constexpr int max_entry = short_levels + max_token - short_tokens;
constexpr int idle_entry = max_entry + 1;
constexpr int entry_count = 2 * max_entry + 2;

// A level came from a float, so it converts back to one exactly.
UNDULA_SHARED int level_entry(int32_t level) {
  const uint32_t entry_if_long = top_bits_token(float(abs(level))) + (short_levels - short_tokens);
  const auto entry = int(min(abs(level), entry_if_long));
  return level < 0 ? -entry : entry;
}

// These flags stand in the free bits of a level's `RansSymbol::limit`.
constexpr uint32_t pending_flag = 1U << 5;  // rounds of bypass bits follow the token
constexpr uint32_t escaped_flag = 1U << 6;  // the first of them holds the token itself

// The value of a `TokenSlot` that belongs to the escape.
constexpr int escape = -128;

// The entry of a token's decoding table at slot `state % 1024`.
struct TokenSlot {
  static constexpr uint32_t pending = 8;

  // Bits 0 to 2 count the extra bits of a short token, and bit 3 is `pending`. The frequency starts at bit 4,
  // slot - cdf at bit 14, and a signed value at bit 24. That value is the least level of a short token. In a
  // pending slot it is the token or `escape`.
  uint32_t packed;

  UNDULA_SHARED uint32_t frequency() const { return packed >> 4 & (slot_count - 1); }
  UNDULA_SHARED uint32_t past_cdf() const { return packed >> 14 & (slot_count - 1); }

  // Advances the state, and returns the level, or the value of a pending slot.
  UNDULA_SHARED int32_t decode(uint32_t& state) const {
    uint32_t rest = state >> probability_bits;
    const auto extra = int32_t(decode_bypass(rest, int(packed & 7)));
    state = frequency() * rest + past_cdf();
    return (int32_t(packed) >> 24) + extra;
  }
};

struct Tables {
  RansSymbol level_symbols[token_tables][entry_count];  // indexed by level_entry(level) + max_entry
  RansSymbol context_symbols[context_tables][context_count];
  alignas(16) TokenSlot token_slots[token_tables][slot_count];
  RansSlot context_slots[context_tables][slot_count];
};

const Tables& tables();

}  // namespace undula::ans
