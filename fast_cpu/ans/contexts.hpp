// The class model of core/ans/format.hpp on vectors, and a block's live groups.
#pragma once

#include "core/ans/choices.hpp"
#include "core/packed/ans_tables.hpp"
#include "fast_cpu/block_io.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

using ans::group_count, ans::group_size, ans::BlockHeader;

struct Groups {
  uint8_t contexts[group_count];
  uint16_t significant[group_count];  // in rising order
  int significant_count;
  // By place in `live`. A step of few lanes reads a vector that may end in the spare group.
  alignas(64) int32_t levels[group_count + 1][group_size];

  void find_significant() {
    significant_count = 0;
    for (int first = 0; first < group_count; first += width) {
      const Words some = PromoteTo(words, LoadU(bytes, contexts + first));
      for (uint32_t rest = bits_of(words, some == Zero(words)) ^ all_lanes; rest != 0; rest &= rest - 1) {
        significant[significant_count++] = uint16_t(first + __builtin_ctz(rest));
      }
    }
  }
};

// A bit for each position of a group that lies within the block's edges.
HWY_INLINE uint64_t held_cells(const BlockView& block, int group) {
  if (block.samples == block_samples) return ~uint64_t(0);
  uint64_t held = 0;
  for (int position = 0; position < group_size; position += 4) {
    const ans::Cell cell = ans::cell_of(group, position);
    held |= uint64_t((1 << clamp(block.line_length(cell.a, cell.b) - cell.r, 0, 4)) - 1) << position;
  }
  return held;
}

// The token table of each position of a group, times the size of a table; and room for a vector after them.
struct alignas(64) TableStarts {
  int32_t at[group_size + width];

  HWY_INLINE TableStarts(const BlockView& block, const Groups& groups, int group, int table_size) {
    const auto model = ans::CellContexts::of(groups.contexts, group, [&](int other) {
      const ans::Cell cell = ans::cell_of(other, 0);
      return block.samples == block_samples || cell.r < block.line_length(cell.a, cell.b);
    });
    alignas(32) uint32_t first_fields[width];
    for (int position = 0; position < width; ++position) first_fields[position] = model.fields_of(position);
    const Words first_terms = Load(words, first_fields) * Set(words, model.slopes);
    UNDULA_UNROLL
    for (int first = 0; first < group_size; first += width) {
      const Words sums = first_terms + Set(words, model.origin + model.slopes * model.fields_of(first));
      const Ints table =
          Min(Max(ShiftRight<25>(BitCast(ints, sums)), Zero(ints)), Set(ints, ans::context_count - 1));
      Store(table * Set(ints, table_size), ints, at + first);
    }
    Store(Zero(ints), ints, at + group_size);
  }
};

// `value` is any float that truncates to `size`. From 16 up, a token is its exponent and its second bit, and
// below that those give no less than the size.
HWY_INLINE Ints token_of(Ints size, Floats value) {
  const Words from_float = ShiftRight<22>(BitCast(words, value)) - Set(words, 2 * 127 - 8);
  return BitCast(ints, Min(BitCast(words, size), from_float));
}

HWY_INLINE Ints with_sign_of(Ints size, Ints other) {
  const Ints sign = ShiftRight<31>(other);
  return (size ^ sign) - sign;
}

// Levels are exact floats.
HWY_INLINE Ints signed_tokens(Ints levels) {
  return with_sign_of(token_of(Abs(levels), ConvertTo(floats, Abs(levels))), levels);
}

HWY_INLINE Ints level_entries(Ints levels) {
  const Ints size = Abs(levels);
  const Ints beyond =
      token_of(size, ConvertTo(floats, size)) + Set(ints, ans::short_levels - ans::short_tokens);
  return with_sign_of(Min(size, beyond), levels);
}

HWY_INLINE Ints extra_bits(Ints tokens) {
  const Ints size = Abs(tokens);
  return IfThenZeroElse(size < Set(ints, ans::literal_tokens), ShiftRight<1>(size) - Set(ints, 5));
}

HWY_INLINE Words bits_in_round(Ints extra, int step) {
  return BitCast(words,
                 Min(Max(extra - Set(ints, max_bypass_bits * step), Zero(ints)), Set(ints, max_bypass_bits)));
}

HWY_INLINE Ints smallest_magnitudes(Ints tokens) {
  const Ints size = Abs(tokens);
  const Words leading = BitCast(words, (size & Set(ints, 1)) + Set(ints, 2));
  return IfThenElse(size < Set(ints, ans::literal_tokens), size,
                    BitCast(ints, leading << BitCast(words, extra_bits(tokens))));
}

// The number of steps that the longest of these extra bits take.
HWY_INLINE int extra_rounds_for(Ints extra) {
  return divide_up(GetLane(MaxOfLanes(ints, extra)), max_bypass_bits);
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
