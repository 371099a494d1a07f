// Stage: block statistics. It finds whether a block is constant or must be raw, and its offset.
// Twin: reference_cpu/ans/statistics.hpp.
//
// Each function stops reading as soon as its answer is known, which for most blocks is in their first row.
#pragma once

#include <algorithm>
#include <cstring>

#include "core/ans/choices.hpp"
#include "fast_cpu/block_io.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// Calls visit(row) for the rows of a block, until that returns false. The places past the block's edges read
// as its first sample.
template <class Sample, class Visit>
HWY_INLINE bool for_each_row(const BlockView& block, Visit visit) {
  const auto first = sample_at<Sample>(block, 0, 0, 0);
  for (int z = 0; z < block.slices; ++z) {
    Tile<Sample> tile;
    const Rows<Sample> rows = read_slice(block.field, block.slice[z], first, tile);
    for (int y = 0; y < side; ++y) {
      if (!visit(rows[y])) return false;
    }
    block.ahead_of(z).finish();
  }
  return true;
}

template <class Sample>
bool is_constant(const BlockView& block) {
  const Tag<Sample> tag;
  const auto first = Set(tag, sample_at<Sample>(block, 0, 0, 0));
  return for_each_row<Sample>(block, [&](const Sample* row) HWY_ATTR {
    Words differing = Zero(words);
    UNDULA_UNROLL
    for (int x = 0; x < side; x += lanes_in<Sample>) {
      differing = differing | BitCast(words, Xor(LoadU(tag, row + x), first));
    }
    return !any_set(differing);
  });
}

// Twin: `ans::Range::must_be_raw`.
template <class Sample>
bool must_be_raw(const BlockView& block, const Coding& coding) {
  if (!coding.lossless || !ans::may_drop_signs_of_zeros(coding.settings)) return coding.lossless;
  return !for_each_row<Sample>(block, [](const Sample* row) HWY_ATTR {
    Sample samples[side];  // the row may be aligned to only 4 bytes
    std::memcpy(samples, reinterpret_cast<const char*>(row), sizeof samples);
    return std::ranges::all_of(samples, [](Sample sample) { return sample == 0 || !is_finite(sample); });
  });
}

template <class Sample>
Sample choose_offset(const BlockView& block, const Coding& coding) {
  const Tag<Sample> tag;
  if (!ans::Range<Sample>::may_have_offset(coding)) return 0;
  auto low = Set(tag, std::numeric_limits<Sample>::max());
  auto high = Set(tag, std::numeric_limits<Sample>::lowest());
  for_each_row<Sample>(block, [&](const Sample* row) HWY_ATTR {
    UNDULA_UNROLL
    for (int x = 0; x < side; x += lanes_in<Sample>) {
      const auto sample = LoadU(tag, row + x);
      low = IfThenElse(are_finite(sample), Min(low, sample), low);
      high = IfThenElse(are_finite(sample), Max(high, sample), high);
    }
    // A range that holds zero is never far from it.
    return AllTrue(tag, low > Zero(tag)) || AllTrue(tag, high < Zero(tag));
  });
  return ans::Range<Sample>{GetLane(MinOfLanes(tag, low)), GetLane(MaxOfLanes(tag, high))}.offset(coding);
}

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
