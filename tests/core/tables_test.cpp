#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "core/ans/frequencies.hpp"
#include "core/lapped/frequencies.hpp"
#include "core/packed/ans_tables.hpp"

namespace undula::ans {
namespace {

// From the least state up to the largest that needs no renormalization first. pop(state) gives the value.
template <class Pop>
void expect_round_trip(RansSymbol symbol, int expected, Pop pop) {
  const uint32_t largest = (symbol.limit >> 16 << 16) - 1;
  EXPECT_TRUE(!symbol.needs_renormalizing(largest) && symbol.needs_renormalizing(largest + 1));
  EXPECT_GE(symbol.encode((largest + 1) >> 16), state_floor);
  for (const uint32_t state : {0U, 1U, state_floor, largest}) {
    uint32_t pushed = symbol.encode(state);
    EXPECT_LT(pushed, 1U << 31);
    EXPECT_EQ(pop(pushed), expected);
    EXPECT_EQ(pushed, state);
  }
}

TEST(AnsTables, ContextFrequenciesSumTo1024AndEveryContextCanBeCoded) {
  for (int table = 0; table < context_tables; ++table) {
    SCOPED_TRACE(table);
    const uint16_t* const frequencies = table < context_tables_per_set
                                            ? context_frequencies[table]
                                            : lapped_context_frequencies[table - context_tables_per_set];
    ASSERT_EQ(std::accumulate(frequencies, frequencies + context_count, 0), 1024);
    const auto pop = [&](uint32_t& state) {
      const RansSlot slot = tables().context_slots[table][state % slot_count];
      state = slot.decode(state);
      return slot.symbol();
    };
    for (int value = 0; value < context_count; ++value)
      expect_round_trip(tables().context_symbols[table][value], value, pop);
  }
}

void expect_coded(int table, int32_t level) {
  SCOPED_TRACE(level);
  const RansSymbol symbol = tables().level_symbols[table][level_entry(level) + max_entry];
  const bool escaped = token_frequencies[table][token_of(abs(level))] == 0;
  const bool pending = escaped || abs(level) >= 128;
  EXPECT_EQ((symbol.limit & escaped_flag) != 0, escaped);
  EXPECT_EQ((symbol.limit & pending_flag) != 0, pending);
  expect_round_trip(symbol,
                    escaped   ? escape
                    : pending ? signed_token(level)
                              : level,
                    [&](uint32_t& state) {
                      const TokenSlot slot = tables().token_slots[table][state % slot_count];
                      EXPECT_EQ((slot.packed & TokenSlot::pending) != 0, pending);
                      return slot.decode(state);
                    });
}

TEST(AnsTables, TokensLeaveASlotForTheEscapeAndEveryLevelCanBeCoded) {
  for (int table = 0; table < token_tables; ++table) {
    SCOPED_TRACE(table);
    const auto& frequencies = token_frequencies[table];
    ASSERT_LT(frequencies[0] + 2 * std::accumulate(frequencies + 1, std::end(frequencies), 0), 1024);
    for (int32_t level = -127; level <= 127; ++level) expect_coded(table, level);
    for (int token = short_tokens; token <= max_token; ++token) {
      expect_coded(table, int32_t(smallest_magnitude(token)));
      expect_coded(table, -int32_t(smallest_magnitude(token)));
    }
  }
}

TEST(AnsTables, BypassBitsReturn) {
  for (int count = 0; count <= max_bypass_bits; ++count) {
    expect_round_trip(RansSymbol::bypass(0x5A5A5, count), 0x5A5A5 % (1 << count),
                      [&](uint32_t& state) { return int(decode_bypass(state, count)); });
  }
}

// The formula of the format document, without packed fields.
int context_by_formula(const uint8_t* contexts, int group, int position) {
  int sixteenths = 16 * contexts[group] + 8;
  for (const int stride : {64, 8, 1}) {
    const int at = group / stride % 8;
    const int slope = contexts[at < 7 ? group + stride : group] - contexts[at > 0 ? group - stride : group];
    const int coordinate = (stride == 64 ? position / 16 : stride == 8 ? position / 4 : position) % 4;
    sixteenths += slope * (2 * coordinate - 3) - std::abs(slope);
  }
  return clamp(sixteenths / 16, 0, context_count - 1);
}

TEST(AnsContexts, PackedFieldsGiveTheFormulaUpToTheSteepestSlopes) {
  std::mt19937 random(1);
  for (int round = 0; round < 8; ++round) {
    uint8_t contexts[group_count];
    for (uint8_t& value : contexts)
      value = uint8_t(round % 2 == 0 ? random() % context_count : random() % 2 * 39);
    for (int group = 0; group < group_count; ++group) {
      CellContexts model = CellContexts::of(contexts, group, [](int) { return true; });
      model.origin |= round < 4 ? 0 : 0x7FF;
      for (int position = 0; position < group_size; ++position)
        ASSERT_EQ(model.at(position), context_by_formula(contexts, group, position))
            << group << ", " << position;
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
