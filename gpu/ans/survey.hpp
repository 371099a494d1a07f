// A first look at a block: its range, and whether it is constant or has gaps.
#pragma once

#include "core/ans/choices.hpp"
#include "gpu/reduce.hpp"

namespace undula::gpu {

template <class Sample>
struct Survey {
  ans::Range<Sample> range;
  bool has_gaps, constant;
  Sample first;  // of this thread's column
};

template <class Sample>
struct SurveyShared {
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
    if (is_finite(column[y])) range = {lesser(range.low, column[y]), greater(range.high, column[y])};
  }
  return range;
}

template <class Sample>
UNDULA_DEVICE ans::Range<Sample> fold_range(ans::Range<Sample> range) {
  return {fold_32(range.low, [](Sample a, Sample b) { return minimum(a, b); }),
          fold_32(range.high, [](Sample a, Sample b) { return maximum(a, b); })};
}

// The caller must pass a barrier before the next survey.
template <class Sample, class Loaded>
UNDULA_DEVICE Survey<Sample> survey_block(SurveyShared<Sample>& shared, const ColumnView<Sample>& column,
                                          Loaded loaded) {
  constexpr uint32_t has_gaps = 1;
  constexpr uint32_t varies = 2;
  constexpr uint32_t has_samples = 4;
  const Sample top = column.last > 0 ? load_constant(column.start) : 0;
  const auto first = bits_as<BitsOf<Sample>>(top);
  ans::Range<Sample> range = {top, top};
  BitsOf<Sample> differences = 0;
  Sample zero = 0;  // or NaN, after a sample that is not finite
  load_column<false, sizeof(Sample) == 4 ? 128 : 64>(column, top, [&](int y, Sample sample) {
    if (y == 0) loaded();
    differences |= bits_as<BitsOf<Sample>>(sample) ^ first;
    zero = fused(sample, Sample(0), zero);
    range = {minimum(range.low, sample), maximum(range.high, sample)};
  });
  if (zero != 0 || column.last == 0) range = finite_range(column);
  differences |= first ^ shuffle(first, lane_index() - minor_index());
  uint32_t flags =
      column.last == 0 ? 0 : has_samples | (differences != 0 ? varies : 0) | (zero != 0 ? has_gaps : 0);
  flags = fold_32(flags, [](uint32_t a, uint32_t b) { return a | b; });
  range = fold_range(range);
  if (minor_index() == 0) {
    shared.low[major_index()] = range.low;
    shared.high[major_index()] = range.high;
    shared.flags[major_index()] = flags;
    shared.first[major_index()] = first;
  }
  barrier();
  const int z = minor_index();
  flags = shared.flags[z];
  flags = wave_or(flags | (flags != 0 && shared.first[z] != shared.first[0] ? varies : 0));
  return {fold_range<Sample>({shared.low[z], shared.high[z]}), (flags & has_gaps) != 0, (flags & varies) == 0,
          top};
}

}  // namespace undula::gpu
