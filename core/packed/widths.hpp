// The widths of values, and the choice of a PFOR layout, from sums that many lanes can form together.
// Twin: reference_cpu/published/values/.
#pragma once

#include "core/published/format.hpp"

namespace undula::published {

// Returns the least width whose `largest_of_width` is no less than the magnitude. That depends on the highest
// bit alone, so the OR of several magnitudes has the width of the widest.
UNDULA_SHARED uint32_t width_of(uint32_t magnitude) { return 1 + uint32_t(bit_length(magnitude)) / 8; }

// The numbers of values that are wider than 1, 2 and 3 bytes.
struct WideCounts {
  uint32_t over_one, over_two, over_three;

  UNDULA_SHARED void add(uint32_t magnitude) {
    over_one += magnitude > largest_of_width(1) ? 1 : 0;
    over_two += magnitude > largest_of_width(2) ? 1 : 0;
    over_three += magnitude > largest_of_width(3) ? 1 : 0;
  }

  // This uses no array, which a variable index would move out of a GPU's registers.
  UNDULA_SHARED uint32_t over(uint32_t width) const {
    return (width == 1 ? over_one : 0) | (width == 2 ? over_two : 0) | (width == 3 ? over_three : 0);
  }

  UNDULA_SHARED uint32_t widest() const {
    return 1 + min(over_one, 1U) + min(over_two, 1U) + min(over_three, 1U);
  }
};

// Returns the shortest layout. Of equally short ones, it is the one with the largest `low`.
UNDULA_SHARED Pfor shortest_pfor(uint32_t count, WideCounts wide, uint32_t flag_unit) {
  Pfor best = {count, wide.widest(), wide.widest(), flag_unit};
  uint32_t fewest = best.bytes(0);
  UNDULA_UNROLL
  for (uint32_t low = max_width - 1; low > 0; --low) {
    const uint32_t bytes = Pfor{count, low, best.high, flag_unit}.bytes(wide.over(low));
    if (bytes < fewest) best.low = low;
    fewest = min(fewest, bytes);
  }
  return best;
}

}  // namespace undula::published
