// Finds the line that a value belongs to, in constant time. Dense lines lie side by side in a block, so work
// that is spread over the values is far better balanced than work that is spread over the lines.
//
// A line's ordinal is its position among the occupied lines.
#pragma once

#include "gpu/published/bytes.hpp"

namespace undula::gpu::coders {

struct Owners {
  // Bit i is set if value i is the first of its line.
  alignas(QuadMasks) uint32_t starts[block_samples / 32];
  // The caller keeps a word here for each occupied line, by its ordinal. They start as 0.
  alignas(QuadMasks) uint32_t notes[block_lines];
  // Entry w is the ordinal of the line that has value 32 w.
  uint16_t first_ordinal[block_samples / 32];
  ScanShared<quad_threads> scan;

  // Returns the note of the line that has this value. The mask counts the lines that start after the word's
  // first value, up to this one.
  UNDULA_DEVICE uint32_t& note_of(uint32_t value) {
    return notes[first_ordinal[value / 32] + count_ones(starts[value / 32] & ((2U << value % 32) - 2))];
  }
};

struct OccupiedLine {
  uint32_t index;  // the position among the thread's four lines
  uint32_t ordinal, first_value, values;
};

// Thread t owns the lines 4 t to 4 t + 3. `values` and `occupied` count the values and the occupied lines,
// both before these four and in the whole block.
struct OwnLines {
  QuadMasks masks;
  Scanned values, occupied;

  template <class Visit>
  UNDULA_DEVICE void for_each_occupied(Visit visit) const {
    uint32_t ordinal = occupied.before, first_value = values.before;
    UNDULA_UNROLL
    for (uint32_t index = 0; index < 4; ++index) {
      const uint32_t count = count_ones(masks.at[index]);
      if (count > 0) visit(OccupiedLine{index, ordinal++, first_value, count});
      first_value += count;
    }
  }
};

// Fills in `owners`, which is ready after the next barrier.
UNDULA_DEVICE OwnLines index_lines(Owners& owners, QuadMasks masks) {
  view_as<QuadMasks>(owners.starts)[thread()] = {};
  view_as<QuadMasks>(owners.notes)[thread()] = {};
  // One prefix sum counts the values in the low half of a word, and the occupied lines in the high half.
  uint32_t pair = 0;
  UNDULA_UNROLL
  for (const uint32_t mask : masks.at) pair += count_ones(mask) + (min(mask, 1U) << 16);
  const Scanned sums = workgroup_exclusive_sum_once(owners.scan, pair);
  const OwnLines own = {
      masks, {sums.before & 0xFFFF, sums.total & 0xFFFF}, {sums.before >> 16, sums.total >> 16}};
  own.for_each_occupied([&](OccupiedLine line) {
    atomic_or(&owners.starts[line.first_value / 32], 1U << line.first_value % 32);
    const uint32_t word = divide_up(line.first_value, 32U);
    if (32 * word < line.first_value + line.values) owners.first_ordinal[word] = uint16_t(line.ordinal);
  });
  return own;
}

}  // namespace undula::gpu::coders
