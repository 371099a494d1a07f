// Stage: load and store, for the lapped transform. It turns part of a row of the array into working values,
// and back. Twin: `SliceReader` and `inverse` in reference_cpu/lapped/slices.cpp.
#pragma once

#include <algorithm>

#include "core/lapped/choices.hpp"
#include "fast_cpu/lapped/lines.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// This is the longest row that the slice stage takes at once. In an array of rank 1, it holds the 1,024
// samples of one spectrum, and the 16 on each side that are folded into them.
constexpr int max_row_length = block_lines + side;

// Working values. A vector may be read or written from any of them on.
struct alignas(64) RowValues {
  float at[max_row_length + wide];
};

// This prefetches long rows, a few cache lines at a time, for the reason given in prefetch.hpp.
class RowPrefetch {
 public:
  static constexpr int portion_bytes = 256;

  RowPrefetch() = default;
  RowPrefetch(const void* first, int64_t pitch, int64_t row_bytes, int rows)
      : row_(reinterpret_cast<uintptr_t>(first)), pitch_(pitch), rows_(rows) {
    // A row that starts within a cache line may reach one line further.
    end_ = row_bytes + ((row_ | pitch_) % 64 == 0 ? 0 : 60);
  }

  HWY_INLINE void advance(int bytes) {
    for (; bytes > 0 && rows_ > 0; bytes -= portion_bytes) {
      UNDULA_UNROLL
      for (int i = 0; i < portion_bytes; i += 64)
        __builtin_prefetch(reinterpret_cast<const char*>(row_ + at_ + i), 0, tuned_for_xeon ? 2 : 3);
      at_ += portion_bytes;
      if (at_ < end_) continue;
      at_ = 0;
      row_ += pitch_;
      --rows_;
    }
  }

 private:
  uintptr_t row_ = 0, pitch_ = 0, at_ = 0, end_ = 0;
  int rows_ = 0;
};

// This reads and writes the rows of one slice of a window.
template <class Sample>
class SliceRows {
 public:
  SliceRows(const Field& window, lapped::SliceTask task, Scaling<Sample> scaling)
      : window_(window),
        offset_(item_start(window, task.item).offset + (task.slice - window.begin.z) * window.stride.z),
        is_last_(task.slice + 1 >= window.end.z),
        conversion_{scaling, 0} {}

  // The `SliceFlags` of all that was loaded. With `met_too_large`, the other flag has no meaning.
  uint32_t flags() const { return flags_; }

  // Loads `count` values of row y from x on. Missing samples and places outside the window become zeros.
  HWY_NOINLINE void load(int64_t y, int64_t x, int count, RowValues& values) {
    const Part part = part_in_window(y, x, count);
    fill_with_zeros(values.at, part.skipped);
    float* const to = values.at + part.skipped;
    load_values(part.first, part.in_place, to);
    if (part.count > part.in_place) {
      const int rest = part.count - part.in_place;
      StoreU(Zero(tag), tag, staged_ + rest / per_vector * per_vector);
      copy_row<Sample>(reinterpret_cast<char*>(staged_), 1, part.rest(), window_.stride.x, rest);
      load_values(staged_, rest, to + part.in_place);
    }
    fill_with_zeros(to + part.count, count - part.skipped - part.count);
  }

  // Stores those of `count` values that lie in the window.
  HWY_NOINLINE void store(int64_t y, int64_t x, int count, const RowValues& values) {
    const Part part = part_in_window(y, x, count);
    const float* const from = values.at + part.skipped;
    store_values(from, part.in_place, part.first);
    const int rest = part.count - part.in_place;
    if (rest == 0) return;
    store_values(from + part.in_place, rest, staged_);
    copy_row<Sample>(part.rest(), window_.stride.x, reinterpret_cast<const char*>(staged_), 1, rest);
  }

  // Returns a prefetcher for the 32 rows around a face along y, in this slice or in the next.
  RowPrefetch around(int64_t face, bool in_next_slice, int64_t x, int count) const {
    const int64_t first = max(side * face - max_overlap, window_.begin.y);
    const int64_t end = min(side * face + max_overlap, window_.end.y);
    const Part part = part_in_window(first, x, count);
    if (part.in_place == 0 || (in_next_slice && is_last_)) return {};
    constexpr int64_t size = sizeof(Sample);
    return {part.first + (in_next_slice ? window_.stride.z : 0), window_.stride.y * size, part.count * size,
            int(end - first)};
  }

 private:
  static constexpr WideTag<Sample> tag = {};
  using NarrowTag = hn::Rebind<float, WideTag<Sample>>;
  static constexpr NarrowTag narrow = {};
  static constexpr int per_vector = wide_factor * lanes_in<Sample>;

  // The samples of a row that lie in the window. The first `in_place` of them are whole vectors of adjacent
  // samples, and the rest pass through `staged_`.
  struct Part {
    Sample* first;
    int skipped, count, in_place;

    char* rest() const { return reinterpret_cast<char*>(first + in_place); }
  };

  HWY_INLINE Part part_in_window(int64_t y, int64_t x, int count) const {
    const int64_t begin = max(x, window_.begin.x);
    const auto inside = int(min(x + count, window_.end.x) - begin);
    if (y < window_.begin.y || y >= window_.end.y || inside <= 0) return {};
    const int64_t offset =
        offset_ + (y - window_.begin.y) * window_.stride.y + (begin - window_.begin.x) * window_.stride.x;
    return {static_cast<Sample*>(window_.data) + offset, int(begin - x), inside,
            window_.stride.x == 1 ? inside / per_vector * per_vector : 0};
  }

  static HWY_INLINE void fill_with_zeros(float* values, int count) {
    for (int i = 0; i < count; i += wide) StoreU(Zero(wide_floats), wide_floats, values + i);
  }

  template <bool Tiny = false>
  HWY_INLINE void load_values(const Sample* samples, int count, float* values) {
    const Conversion<Sample> conversion = conversion_;
    if constexpr (sizeof(Sample) == 4 && !Tiny) {
      if (HWY_UNLIKELY(conversion.is_tiny())) return load_values<true>(samples, count, values);
    }
    // Most rows have only ordinary samples, so a row is first loaded as if it had.
    if (convert<Tiny, false>(samples, count, conversion.scaling, values)) return;
    const bool ordinary = convert<Tiny, true>(samples, count, conversion.scaling, values);
    flags_ |= ordinary ? lapped::met_missing : lapped::met_too_large;
  }

  // Returns true if all values are finite and not too large. With `Known`, missing samples become zeros.
  template <bool Tiny, bool Known>
  static HWY_INLINE bool convert(const Sample* samples, int count, Scaling<Sample> scaling, float* values) {
    // As integers, magnitudes keep their order, and NaN is above all of them.
    const hn::RebindToSigned<NarrowTag> bits;
    auto largest = Zero(bits);
    for (int i = 0; i < count; i += per_vector) {
      const auto sample = LoadU(tag, samples + i);
      const auto value =
          to_values<Tiny>(Known ? IfThenElseZero(are_finite(sample), sample) : sample, scaling);
      largest = Max(largest, BitCast(bits, Abs(value)));
      StoreU(value, narrow, values + i);
    }
    return AllTrue(bits, largest < BitCast(bits, Set(narrow, lapped::too_large)));
  }

  template <bool Tiny = false>
  HWY_INLINE void store_values(const float* values, int count, Sample* samples) const {
    const Conversion<Sample> conversion = conversion_;
    if constexpr (sizeof(Sample) == 4 && !Tiny) {
      if (HWY_UNLIKELY(conversion.is_tiny())) return store_values<true>(values, count, samples);
    }
    for (int i = 0; i < count; i += per_vector)
      StoreU(to_samples<Tiny>(LoadU(narrow, values + i), conversion), tag, samples + i);
  }

  const Field& window_;
  int64_t offset_;
  bool is_last_;
  Conversion<Sample> conversion_;
  uint32_t flags_ = 0;
  Sample staged_[max_row_length + per_vector];
};

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
