// Stage: block statistics. A first look at the samples of an `ans` block, before any transform.
#pragma once

#include <limits>

#include "core/ans/choices.hpp"
#include "reference_cpu/block_io.hpp"

namespace undula::reference {

template <class Sample>
struct BlockStatistics {
  ans::Range<Sample> range = {std::numeric_limits<Sample>::max(), std::numeric_limits<Sample>::lowest()};
  bool constant = true;      // whether all samples have the same bits
  bool has_missing = false;  // whether any sample is NaN or infinite
};

template <class Sample>
BlockStatistics<Sample> block_statistics(const BlockShape& shape, const Cube<Sample>& samples) {
  BlockStatistics<Sample> found;
  shape.for_each_sample([&](int z, int y, int x) {
    const Sample sample = samples.at[z][y][x];
    if (ans::sample_bits(sample) != ans::sample_bits(samples.at[0][0][0])) found.constant = false;
    if (is_finite(sample)) {
      found.range = {min(found.range.low, sample), max(found.range.high, sample)};
    } else {
      found.has_missing = true;
    }
  });
  return found;
}

}  // namespace undula::reference
