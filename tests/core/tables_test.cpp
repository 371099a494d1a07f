#include <gtest/gtest.h>

#include <numeric>

#include "core/ans/frequencies.hpp"
#include "core/ans/tables.hpp"

namespace undula::ans {
namespace {

// Each slot names its symbol's frequency and its place among that symbol's slots, and the runs fill the
// table.
void expect_whole_runs(const RansSlot (&slots)[slot_count]) {
  for (uint32_t first = 0; first < slot_count;) {
    const uint32_t frequency = slots[first].packed & 0xFFF;
    ASSERT_TRUE(frequency > 0 && first + frequency <= slot_count) << "slot " << first;
    for (uint32_t i = 0; i < frequency; ++i)
      ASSERT_EQ(slots[first + i].packed, RansSlot::of(slots[first].symbol(), i, frequency).packed);
    first += frequency;
  }
}

void expect_round_trip(RansSymbol symbol, const RansSlot (&slots)[slot_count], int expected) {
  const uint32_t largest = (symbol.packed >> 21 << 21) - 1;
  EXPECT_TRUE(!symbol.overflows(largest) && symbol.overflows(largest + 1));
  for (const uint32_t state : {0U, 1U, state_floor, largest}) {
    const uint32_t pushed = symbol.push(state);
    EXPECT_EQ(slots[pushed % slot_count].symbol(), expected);
    EXPECT_EQ(slots[pushed % slot_count].pop(pushed), state);
  }
}

TEST(AnsTables, ClassFrequenciesSumTo1024AndEveryClassCanBeCoded) {
  for (int table = 0; table < class_tables; ++table) {
    SCOPED_TRACE(table);
    ASSERT_EQ(std::accumulate(class_frequencies[table], class_frequencies[table] + class_count, 0), 1024);
    expect_whole_runs(tables().class_slots[table]);
    for (int value = 0; value < class_count; ++value)
      expect_round_trip(tables().class_symbols[table][value], tables().class_slots[table], value);
  }
}

TEST(AnsTables, TokensAndTheEscapeFill1024SlotsAndEveryTokenCanBeCoded) {
  for (int table = 0; table < class_count; ++table) {
    SCOPED_TRACE(table);
    const auto& frequencies = token_frequencies[table];
    ASSERT_LT(frequencies[0] + 2 * std::accumulate(frequencies + 1, std::end(frequencies), 0), 1024);
    expect_whole_runs(tables().token_slots[table]);
    for (int token = -max_token; token <= max_token; ++token) {
      const RansSymbol symbol = tables().token_symbols[table][token + max_token];
      const bool escaped = frequencies[std::abs(token)] == 0;
      EXPECT_EQ((symbol.packed & escaped_flag) != 0, escaped);
      EXPECT_EQ((symbol.packed & extra_flag) != 0, extra_bits(std::abs(token)) > 0);
      expect_round_trip(symbol, tables().token_slots[table], escaped ? escape : token);
    }
  }
}

TEST(AnsTokens, HaveTheValuesWorkedOutByHand) {
  const std::pair<uint32_t, int> known[] = {{0, 0},   {15, 15}, {16, 16},   {23, 16},
                                            {24, 17}, {32, 18}, {1000, 27}, {0x7FFFFFFF, 69}};
  for (const auto& [size, token] : known) {
    EXPECT_EQ(token_of(size), token) << size;
    EXPECT_EQ(signed_token(-int32_t(size)), -token) << size;
  }
}

TEST(AnsTokens, CoverEveryMagnitudeBelowTwoToThe31Once) {
  uint32_t next = 0;
  for (int token = 0; token <= max_token; ++token) {
    ASSERT_EQ(smallest_magnitude(token), next) << token;
    EXPECT_EQ(token_of(next), token);
    next += 1U << extra_bits(token);
    EXPECT_EQ(token_of(next - 1), token);
  }
  EXPECT_EQ(next, 1U << 31);
}

}  // namespace
}  // namespace undula::ans
