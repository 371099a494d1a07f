#include "core/packed/ans_tables.hpp"

#include <algorithm>

#include "core/ans/frequencies.hpp"
#include "core/lapped/frequencies.hpp"

namespace undula::ans {
namespace {

// The entries from `first` on that a token stands for, and the bits that tell them apart.
struct Entries {
  int first, bits;
};

Entries entries_of(int token) {
  const auto size = int(abs(token));
  const auto least = int32_t(smallest_magnitude(size));
  if (size >= short_tokens) return {level_entry(token < 0 ? -least : least), 0};
  return {token < 0 ? 1 - least - (1 << extra_bits(size)) : least, extra_bits(size)};
}

void fill_slots(TokenSlot* slots, uint32_t frequency, int value, uint32_t low_bits) {
  for (uint32_t i = 0; i < frequency; ++i)
    slots[i] = {uint32_t(value) << 24 | i << 14 | frequency << 4 | low_bits};
}

void add_token(int token, uint32_t first_slot, uint32_t frequency, RansSymbol* symbols, TokenSlot* slots) {
  const bool is_short = abs(token) < short_tokens;
  const Entries entries = entries_of(token);
  fill_slots(slots + first_slot, frequency, is_short ? entries.first : token,
             is_short ? entries.bits : TokenSlot::pending);
  RansSymbol symbol = RansSymbol::of(first_slot, frequency, entries.bits);
  symbol.limit |= is_short ? 0 : pending_flag;
  for (int i = 0; i < 1 << entries.bits; ++i, symbol.start += slot_count) symbols[entries.first + i] = symbol;
}

// Slots go to tokens 0, 1, -1, 2, -2, ..., and those left over to the escape. `symbols` is at entry 0.
void expand_tokens(const uint16_t* frequencies, RansSymbol* symbols, TokenSlot* slots) {
  uint32_t used = frequencies[0];
  for (int size = 1; size <= max_token; ++size) used += 2 * frequencies[size];
  fill_slots(slots + used, slot_count - used, escape, TokenSlot::pending);
  RansSymbol escaped = RansSymbol::of(used, slot_count - used);
  escaped.limit |= pending_flag | escaped_flag;
  std::fill(symbols - max_entry, symbols + idle_entry, escaped);
  symbols[idle_entry] = idle_symbol();
  uint32_t next = 0;
  for (int i = 0; i <= 2 * max_token; ++i) {
    const int size = (i + 1) / 2;
    if (frequencies[size] > 0) add_token(i % 2 == 1 ? size : -size, next, frequencies[size], symbols, slots);
    next += frequencies[size];
  }
}

void expand_contexts(const uint16_t* frequencies, RansSymbol* symbols, RansSlot* slots) {
  uint32_t next = 0;
  for (int value = 0; value < context_count; ++value) {
    symbols[value] = RansSymbol::of(next, frequencies[value]);
    for (uint32_t i = 0; i < frequencies[value]; ++i)
      slots[next++] = RansSlot::of(value, i, frequencies[value]);
  }
}

struct Expanded : Tables {
  Expanded() : Tables() {
    for (int table = 0; table < token_tables; ++table) {
      expand_tokens(token_frequencies[table], level_symbols[table] + max_entry, token_slots[table]);
    }
    for (int table = 0; table < context_tables; ++table) {
      const uint16_t* frequencies = table < context_tables_per_set
                                        ? context_frequencies[table]
                                        : lapped_context_frequencies[table - context_tables_per_set];
      expand_contexts(frequencies, context_symbols[table], context_slots[table]);
    }
  }
};

}  // namespace

const Tables& tables() {
  static const Expanded expanded;
  return expanded;
}

}  // namespace undula::ans
