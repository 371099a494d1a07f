// The fixed rANS tables, expanded from the frequencies that train_tables.py wrote.
#pragma once

#include "core/ans/model.hpp"
#include "core/rans.hpp"

namespace undula::ans {

// The model's bits of a token's RansSymbol: either means that plain bits follow.
constexpr uint32_t escaped_flag = 1U << 15;
constexpr uint32_t extra_flag = 1U << 16;

struct Tables {
  RansSymbol token_symbols[class_count][2 * max_token + 1];  // by token + max_token
  RansSymbol class_symbols[class_tables][class_count];
  RansSlot token_slots[class_count][slot_count];
  RansSlot class_slots[class_tables][slot_count];
};

const Tables& tables();

}  // namespace undula::ans
