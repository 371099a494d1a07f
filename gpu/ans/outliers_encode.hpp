// Stage: outliers. It writes an `ans` block's lists from the working values that its columns decode to.
// Twin: reference_cpu/ans/outliers.cpp.
//
// A thread's 32 samples are neighbours in the order of the lists, so a prefix sum gives each thread its
// entries. The working values are a `Line` in registers under a block transform, and a `ColumnView` of
// scratch under the lapped one.
#pragma once

#include "core/ans/choices.hpp"
#include "core/packed/ans_body.hpp"
#include "core/sums.hpp"
#include "gpu/prefix_sum.hpp"
#include "gpu/reduce.hpp"
#include "gpu/transform.hpp"

namespace undula::gpu {

struct OutliersShared {
  ReduceShared reduce;
  ScanShared<block_lines> scan;
  uint32_t masks[block_lines];
  uint64_t missing_bits;  // of the block's first missing sample
};

// Returns values[y] for a y that is not a constant, without leaving the registers.
UNDULA_DEVICE float select(const Line& values, int y) {
  uint32_t bits = 0;
  UNDULA_UNROLL
  for (int i = 0; i < side; ++i) bits |= i == y ? bits_as<uint32_t>(values[i]) : 0;
  return bits_as<float>(bits);
}

UNDULA_DEVICE float select(const ColumnView<float>& values, int y) { return values[y]; }

// Calls take(y, sample, value) for the rows of a column, in order. It may also pass a NaN for a row past the
// edge.
template <class Sample, class Take>
UNDULA_DEVICE void for_each_row(const ColumnView<Sample>& column, const Line& values, Take take) {
  load_column<true, 32>(column, Sample(__builtin_nanf("")),
                        [&](int y, Sample sample) { take(y, sample, values[y]); });
}

template <class Sample, class Take>
UNDULA_DEVICE void for_each_row(const ColumnView<Sample>& column, const ColumnView<float>& values,
                                Take take) {
  if (!column.is_whole() || !values.is_whole()) {
    for (int y = 0; y < column.last; ++y) take(y, column[y], values[y]);
    return;
  }
  constexpr int at_once = 8;
  const auto sample_row = column.whole_rows();
  const auto value_row = values.whole_rows();
  UNDULA_KEEP_LOOP
  for (int first = 0; first < side; first += at_once) {
    Sample samples[at_once];
    float loaded[at_once];
    UNDULA_UNROLL
    for (int i = 0; i < at_once; ++i) {
      samples[i] = load_streaming(sample_row(first + i));
      loaded[i] = load_streaming(value_row(first + i));
    }
    UNDULA_UNROLL
    for (int i = 0; i < at_once; ++i) take(first + i, samples[i], loaded[i]);
  }
}

// The words must be zero. `value` has no bits past those that it is to fill.
UNDULA_DEVICE void write_bits(uint32_t* words, uint32_t first, uint32_t value) {
  const uint64_t shifted = uint64_t(value) << first % 32;
  if (uint32_t(shifted) != 0) atomic_or(words + first / 32, uint32_t(shifted));
  if (shifted >> 32 != 0) atomic_or(words + first / 32 + 1, uint32_t(shifted >> 32));
}

// The squared difference between a column's finite samples and those that its working values decode to.
template <class Sample, class Values>
UNDULA_DEVICE double column_error(const ColumnView<Sample>& column, const Scaling<Sample>& scaling,
                                  Sample offset, const Values& values) {
  double sum = 0;
  for_each_row(column, values, [&](int, Sample sample, float value) {
    const double error = double(sample) - double(scaling.store(value, offset));
    sum = add_square(sum, is_finite(sample) ? error : 0);
  });
  return sum;
}

template <class Sample, class Values>
class OutlierWriter {
 public:
  UNDULA_DEVICE OutlierWriter(OutliersShared& shared, const ColumnView<Sample>& column,
                              const Scaling<Sample>& scaling, Sample offset, double bound,
                              const Values& values)
      : shared_(shared),
        column_(column),
        scaling_(scaling),
        offset_(offset),
        check_(ans::Bound<Sample>::of(bound)),
        values_(values) {}

  // Sorts the finite samples that are outside the bound into corrections and verbatim samples.
  UNDULA_DEVICE void find_corrections() {
    uint32_t outside = 0;
    for_each_row(column_, values_, [&](int y, Sample sample, float value) {
      outside |= check_.holds(sample, scaling_.store(value, offset_)) ? 0 : 1U << y;
      if (y % 4 == 3) outside = opaque(outside);  // without this, all samples stay in registers to the end
    });
    for (outside &= ~missing_ & uint32_t((uint64_t(1) << column_.last) - 1); outside != 0;
         outside &= outside - 1) {
      const uint32_t bit = outside & (0U - outside);
      const uint32_t payload = correction_at(lowest_one(outside));
      const bool verbatim = payload == check_.uncorrectable;
      verbatim_ |= verbatim ? bit : 0;
      small_ |= payload < 2 ? bit : 0;
      large_ |= payload >= 2 && !verbatim ? bit : 0;
      signs_ |= payload == 1 ? bit : 0;
      largest_ = verbatim ? largest_ : max(largest_, payload);
    }
  }

  // Finds the corners of the mask, by differences modulo 2 along y, x and z. It must come before
  // `find_corrections`.
  UNDULA_DEVICE void find_missing() {
    for (int y = 0; y < column_.last; ++y) missing_ |= is_finite(column_[y]) ? 0 : 1U << y;
    const uint32_t first =
        workgroup_min(shared_.reduce, missing_ != 0 ? position_of(lowest_one(missing_)) : block_samples);
    if (int(first / side) == thread_index())
      shared_.missing_bits = ans::sample_bits(column_[int(first % side)]);
    corners_ = missing_ ^ missing_ << 1;
    const uint32_t left = shuffle_up(corners_, 1);
    shared_.masks[thread_index()] = corners_ ^= minor_index() > 0 ? left : 0;
    barrier();
    corners_ ^= major_index() > 0 ? shared_.masks[thread_index() - side] : 0;
    for (int y = 0; y < column_.last; ++y) {
      if ((missing_ >> y & 1) != 0 && ans::sample_bits(column_[y]) != shared_.missing_bits)
        verbatim_ |= 1U << y;
    }
  }

  // Appends the lists to `words` words of a body, and returns its new length. At `limit` it stops writing.
  UNDULA_DEVICE uint32_t append(uint32_t* body, uint32_t words, uint32_t limit, ans::BlockHeader& header) {
    UNDULA_KEEP_LOOP
    for (int list = 0; list < ans::list_count; ++list) {
      const uint32_t mask = list == ans::small_corrections   ? small_
                            : list == ans::large_corrections ? large_
                            : list == ans::mask_corners      ? corners_
                                                             : verbatim_;
      if (!barrier_any(mask != 0)) continue;
      const Scanned scanned = workgroup_exclusive_sum_once(shared_.scan, count_ones(mask));
      const auto layout = ans::ListLayout::of(list, scanned.total, payload_bits(list), sizeof(Sample) / 4);
      if (words + layout.words >= limit) return limit;
      for (uint32_t i = thread_index(); i < layout.words; i += block_lines)
        body[words + i] = first_words(list, layout, i);
      barrier();
      write_entries(list, layout, mask, scanned.before, body + words);
      header.lists |= 1U << list;
      words += layout.words;
    }
    return words;
  }

 private:
  UNDULA_DEVICE static uint32_t position_of(int y) { return side * thread_index() + y; }

  UNDULA_DEVICE uint32_t correction_at(int y) const {
    return check_.correction(column_[y], scaling_.store(select(values_, y), offset_));
  }

  UNDULA_DEVICE uint32_t payload_bits(int list) const {
    if (list == ans::large_corrections) return bit_length(workgroup_max(shared_.reduce, largest_));
    return list == ans::small_corrections ? 1 : list == ans::verbatim_samples ? 8 * sizeof(Sample) : 0;
  }

  // Returns word i of a list that has no entries yet.
  UNDULA_DEVICE uint32_t first_words(int list, const ans::ListLayout& layout, uint32_t i) const {
    if (i == 0) return layout.first_word();
    return list == ans::mask_corners && i < layout.high_start ? uint32_t(shared_.missing_bits >> 32 * (i - 1))
                                                              : 0;
  }

  UNDULA_DEVICE void write_entries(int list, const ans::ListLayout& layout, uint32_t mask, uint32_t i,
                                   uint32_t* words) const {
    for (; mask != 0; mask &= mask - 1, ++i) {
      const int y = lowest_one(mask);
      write_bits(words + layout.high_start, (position_of(y) >> layout.low_bits) + i, 1);
      const uint32_t payload = list == ans::small_corrections   ? signs_ >> y & 1
                               : list == ans::large_corrections ? correction_at(y)
                                                                : 0;
      write_bits(words, layout.entry_bit(i),
                 (position_of(y) & ((1U << layout.low_bits) - 1)) | payload << layout.low_bits);
      if (list != ans::verbatim_samples) continue;
      const uint64_t bits = ans::sample_bits(column_[y]);
      write_bits(words, layout.entry_bit(i) + layout.low_bits, uint32_t(bits));
      write_bits(words, layout.entry_bit(i) + layout.low_bits + 32, uint32_t(bits >> 32));
    }
  }

  OutliersShared& shared_;
  ColumnView<Sample> column_;
  Scaling<Sample> scaling_;
  Sample offset_;
  ans::Bound<Sample> check_;
  const Values& values_;
  // In these masks, bit y stands for sample y of the column.
  uint32_t small_ = 0, large_ = 0, corners_ = 0, verbatim_ = 0, signs_ = 0, missing_ = 0;
  uint32_t largest_ = 0;  // of the corrections' payloads
};

}  // namespace undula::gpu
