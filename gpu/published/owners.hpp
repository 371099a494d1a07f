// Which line a value belongs to, in constant time. Dense lines lie side by side in a block, so work that is
// spread over the values is far better balanced than work that is spread over the lines.
//
// A line's rank is its position among the occupied lines.
#pragma once

#include "gpu/published/bytes.hpp"

namespace undula::gpu::coders {

struct Owners {
  alignas(Masks) uint32_t starts[block_samples / 32];  // a bit for each value that is its line's first
  alignas(Masks) uint32_t notes[block_lines];          // by rank, for the caller; they start as 0
  uint16_t first_rank[block_samples / 32];             // of the line with the first value of each 32
  ScanShared<quad_threads> scan;

  UNDULA_DEVICE uint32_t& note_of(uint32_t value) {
    return notes[first_rank[value / 32] + count_ones(starts[value / 32] & ((2U << value % 32) - 2))];
  }
};

struct OccupiedLine {
  uint32_t index;  // among the thread's four
  uint32_t rank, first_value, values;
};

// Lines 4 t to 4 t + 3 of thread t.
struct OwnLines {
  Masks masks;
  Scanned values, occupied;

  template <class Visit>
  UNDULA_DEVICE void for_each_occupied(Visit visit) const {
    uint32_t rank = occupied.before, first_value = values.before;
    UNDULA_UNROLL
    for (uint32_t index = 0; index < 4; ++index) {
      const uint32_t count = count_ones(masks.at[index]);
      if (count > 0) visit(OccupiedLine{index, rank++, first_value, count});
      first_value += count;
    }
  }
};

// `owners` can be asked after the next barrier.
UNDULA_DEVICE OwnLines index_lines(Owners& owners, Masks masks) {
  view_as<Masks>(owners.starts)[thread()] = {};
  view_as<Masks>(owners.notes)[thread()] = {};
  uint32_t pair = 0;
  UNDULA_UNROLL
  for (const uint32_t mask : masks.at) pair += count_ones(mask) + (min(mask, 1U) << 16);
  const Scanned sums = workgroup_exclusive_sum_once(owners.scan, pair);
  const OwnLines own = {
      masks, {sums.before & 0xFFFF, sums.total & 0xFFFF}, {sums.before >> 16, sums.total >> 16}};
  own.for_each_occupied([&](OccupiedLine line) {
    atomic_or(&owners.starts[line.first_value / 32], 1U << line.first_value % 32);
    const uint32_t word = divide_up(line.first_value, 32U);
    if (32 * word < line.first_value + line.values) owners.first_rank[word] = uint16_t(line.rank);
  });
  return own;
}

}  // namespace undula::gpu::coders
