// Stage: block statistics. It finds a block's range, and whether the block is constant or has a missing
// sample. Twin: reference_cpu/ans/statistics.hpp.
#pragma once

#include "core/ans/choices.hpp"
#include "gpu/reduce.hpp"

namespace undula::gpu {

template <class Sample>
struct BlockStatistics {
  ans::Range<Sample> range;
  bool has_missing, constant;
  Sample first;  // the first sample of this thread's column
};

template <class Sample>
struct StatisticsShared {
  Sample low[side], high[side];
  uint32_t flags[side];
  BitsOf<Sample> first[side];
};

template <class Sample>
UNDULA_DEVICE ans::Range<Sample> finite_range(const ColumnView<Sample>& column) {
  constexpr Sample huge = Sample(sizeof(Sample) == 4 ? __FLT_MAX__ : __DBL_MAX__);
  ans::Range<Sample> range = {huge, -huge};
  UNDULA_KEEP_LOOP
  for (int y = 0; y < column.last; ++y) {
    if (is_finite(column[y])) range = {min(range.low, column[y]), max(range.high, column[y])};
  }
  return range;
}

template <class Sample>
UNDULA_DEVICE ans::Range<Sample> fold_range(ans::Range<Sample> range) {
  return {reduce_32(range.low, [](Sample a, Sample b) { return fmin(a, b); }),
          reduce_32(range.high, [](Sample a, Sample b) { return fmax(a, b); })};
}

// It calls loaded() once the loads are on their way. The caller must pass a barrier before the next call.
template <class Sample, class Loaded>
UNDULA_DEVICE BlockStatistics<Sample> block_statistics(StatisticsShared<Sample>& shared,
                                                       const ColumnView<Sample>& column, Loaded loaded) {
  constexpr uint32_t has_missing = 1;
  constexpr uint32_t varies = 2;
  constexpr uint32_t has_samples = 4;
  const Sample top = column.last > 0 ? load_constant(column.start) : 0;
  const auto first = bits_as<BitsOf<Sample>>(top);
  ans::Range<Sample> range = {top, top};
  BitsOf<Sample> differences = 0;
  Sample zero = 0;  // the sum of each sample times 0, which is NaN if a sample is not finite
  load_column<false, sizeof(Sample) == 4 ? 128 : 64>(column, top, [&](int y, Sample sample) {
    if (y == 0) loaded();
    differences |= bits_as<BitsOf<Sample>>(sample) ^ first;
    zero = fma(sample, Sample(0), zero);
    range = {fmin(range.low, sample), fmax(range.high, sample)};
  });
  // This range holds only for a column whose samples are all finite.
  if (zero != 0 || column.last == 0) range = finite_range(column);
  differences |= first ^ shuffle(first, lane_index() - minor_index());
  uint32_t flags =
      column.last == 0 ? 0 : has_samples | (differences != 0 ? varies : 0) | (zero != 0 ? has_missing : 0);
  flags = reduce_32(flags, [](uint32_t a, uint32_t b) { return a | b; });
  range = fold_range(range);
  if (minor_index() == 0) {
    shared.low[major_index()] = range.low;
    shared.high[major_index()] = range.high;
    shared.flags[major_index()] = flags;
    shared.first[major_index()] = first;
  }
  barrier();
  // Every wave now joins the 32 slices for itself.
  const int z = minor_index();
  flags = shared.flags[z];
  flags = wave_or(flags | (flags != 0 && shared.first[z] != shared.first[0] ? varies : 0));
  return {fold_range<Sample>({shared.low[z], shared.high[z]}), (flags & has_missing) != 0,
          (flags & varies) == 0, top};
}

}  // namespace undula::gpu
