// Stage: context model. It holds a block's groups, and finds the contexts and tokens of their cells, a vector
// at a time. Twin: reference_cpu/ans/contexts.cpp.
#pragma once

#include "core/ans/choices.hpp"
#include "core/packed/ans_tables.hpp"
#include "fast_cpu/block_io.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

using ans::group_count, ans::group_size, ans::BlockHeader;

// The stages take `ans::Grouping::flat` as a template argument, so that their loops have fixed lengths.
template <bool Flat>
constexpr ans::Grouping grouping = {Flat};

struct Groups {
  uint8_t contexts[ans::max_groups];
  uint16_t significant[ans::max_groups];  // the numbers of the significant groups, in rising order
  int significant_count;
  // The levels of the significant groups lie one after another. One more group follows the last, because a
  // round with fewer lanes than a vector still reads a whole vector.
  alignas(64) int32_t all_levels[block_samples + group_size];

  // Returns the levels of group significant[i].
  template <bool Flat>
  int32_t* levels(int64_t i) {
    return all_levels + i * grouping<Flat>.size();
  }

  void find_significant(int count) {
    significant_count = 0;
    for (int first = 0; first < count; first += width) {
      const auto all_zero = PromoteTo(words, LoadU(bytes, contexts + first)) == Zero(words);
      for (uint32_t rest = bits_of(words, all_zero) ^ all_lanes; rest != 0; rest &= rest - 1) {
        significant[significant_count++] = uint16_t(first + __builtin_ctz(rest));
      }
    }
  }
};

// Returns a mask with a bit for each position of the group that lies within the block's edges.
template <bool Flat>
HWY_INLINE uint64_t present_cells(const BlockView& block, int group) {
  if (block.samples == block_samples) return ~uint64_t(0) >> (64 - grouping<Flat>.size());
  uint64_t present = 0;
  for (int position = 0; position < grouping<Flat>.size(); position += 4) {
    const ans::Cell cell = grouping<Flat>.cell(group, position);
    const int along_r = clamp(block.line_length(cell.a, cell.b) - cell.r, 0, 4);
    present |= uint64_t((1 << along_r) - 1) << position;
  }
  return present;
}

// For each position of a group, this holds the start of its token table: its context times `table_size`. A
// vector of zeros follows, for a round that has fewer lanes than a vector.
template <bool Flat>
struct alignas(64) TableStarts {
  static constexpr int size = grouping<Flat>.size();
  int32_t at[size + width];

  HWY_INLINE TableStarts(const BlockView& block, const Groups& groups, int group, int table_size) {
    const auto model = ans::CellContexts::of<Flat>(groups.contexts, group, [&](int other) {
      const ans::Cell cell = grouping<Flat>.cell(other, 0);
      return block.samples == block_samples || cell.r < block.line_length(cell.a, cell.b);
    });
    // This is `CellContexts::at`. Its product is linear in the position, so the part that differs between the
    // lanes of a vector is multiplied only once.
    alignas(32) uint32_t first_fields[width];
    for (int position = 0; position < width; ++position) first_fields[position] = model.fields_of(position);
    const Words first_terms = Load(words, first_fields) * Set(words, model.slopes);
    UNDULA_UNROLL
    for (int first = 0; first < size; first += width) {
      const Words sums = first_terms + Set(words, model.origin + model.slopes * model.fields_of(first));
      const Ints table =
          Min(Max(ShiftRight<25>(BitCast(ints, sums)), Zero(ints)), Set(ints, ans::context_count - 1));
      Store(table * Set(ints, table_size), ints, at + first);
    }
    Store(Zero(ints), ints, at + size);
  }
};

// Returns the tokens of magnitudes; see `ans::top_bits_token`. `value` is any float that truncates to
// `magnitude`.
HWY_INLINE Ints token_of(Ints magnitude, Floats value) {
  const Words from_float = ShiftRight<22>(BitCast(words, value)) - Set(words, 2 * 127 - 8);
  return BitCast(ints, Min(BitCast(words, magnitude), from_float));
}

HWY_INLINE Ints with_sign_of(Ints magnitude, Ints other) {
  const Ints sign = ShiftRight<31>(other);
  return (magnitude ^ sign) - sign;
}

// A level came from a float, so it converts back to one exactly.
HWY_INLINE Ints signed_tokens(Ints levels) {
  return with_sign_of(token_of(Abs(levels), ConvertTo(floats, Abs(levels))), levels);
}

// This function and the next three are the vector forms of the functions in namespace `ans` that have the
// same name in the singular.
HWY_INLINE Ints level_entries(Ints levels) {
  const Ints magnitude = Abs(levels);
  const Ints entry_if_long =
      token_of(magnitude, ConvertTo(floats, magnitude)) + Set(ints, ans::short_levels - ans::short_tokens);
  return with_sign_of(Min(magnitude, entry_if_long), levels);
}

HWY_INLINE Ints extra_bits(Ints tokens) {
  const Ints magnitude = Abs(tokens);
  return IfThenZeroElse(magnitude < Set(ints, ans::literal_tokens), ShiftRight<1>(magnitude) - Set(ints, 5));
}

HWY_INLINE Words bits_in_round(Ints extra, int round) {
  return BitCast(
      words, Min(Max(extra - Set(ints, max_bypass_bits * round), Zero(ints)), Set(ints, max_bypass_bits)));
}

HWY_INLINE Ints smallest_magnitudes(Ints tokens) {
  const Ints magnitude = Abs(tokens);
  const Words leading = BitCast(words, (magnitude & Set(ints, 1)) + Set(ints, 2));
  return IfThenElse(magnitude < Set(ints, ans::literal_tokens), magnitude,
                    BitCast(ints, leading << BitCast(words, extra_bits(tokens))));
}

// Returns the number of rounds that the longest of these extra bits take.
HWY_INLINE int extra_rounds_for(Ints extra) {
  return divide_up(GetLane(MaxOfLanes(ints, extra)), max_bypass_bits);
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
