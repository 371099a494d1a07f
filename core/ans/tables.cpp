#include "core/ans/tables.hpp"

#include "core/ans/frequencies.hpp"

namespace undula::ans {
namespace {

// Hands out the slots of one table in order.
class SlotCursor {
 public:
  explicit SlotCursor(RansSlot* slots) : slots_(slots) {}

  RansSymbol take(int symbol, uint32_t frequency) {
    for (uint32_t i = 0; i < frequency; ++i) slots_[next_ + i] = RansSlot::of(symbol, i, frequency);
    next_ += frequency;
    return RansSymbol::of(next_ - frequency, frequency);
  }

 private:
  RansSlot* slots_;
  uint32_t next_ = 0;
};

// Slots go to tokens 0, 1, -1, 2, -2, ..., and those left over to the escape.
void expand_tokens(const uint16_t* frequencies, RansSymbol* symbols, RansSlot* slots) {
  SlotCursor cursor(slots);
  uint32_t left = slot_count;
  for (int i = 0; i <= 2 * max_token; ++i) {
    const int size = (i + 1) / 2;
    const int token = i % 2 == 1 ? size : -size;
    if (frequencies[size] > 0) symbols[token + max_token] = cursor.take(token, frequencies[size]);
    left -= frequencies[size];
  }
  const RansSymbol escaped = cursor.take(escape, left);
  for (int token = -max_token; token <= max_token; ++token) {
    RansSymbol& symbol = symbols[token + max_token];
    if (frequencies[magnitude(token)] == 0) symbol = {escaped.multiplier, escaped.packed | escaped_flag};
    if (magnitude(token) >= plain_tokens) symbol.packed |= extra_flag;
  }
}

struct Expanded : Tables {
  Expanded() : Tables() {
    for (int table = 0; table < class_count; ++table) {
      expand_tokens(token_frequencies[table], token_symbols[table], token_slots[table]);
    }
    for (int table = 0; table < class_tables; ++table) {
      SlotCursor cursor(class_slots[table]);
      for (int value = 0; value < class_count; ++value) {
        class_symbols[table][value] = cursor.take(value, class_frequencies[table][value]);
      }
    }
  }
};

}  // namespace

const Tables& tables() {
  static const Expanded expanded;
  return expanded;
}

}  // namespace undula::ans
