// Hardware prefetchers do not follow rows as short as a block's, so the kernels prefetch the next slice
// themselves. A core can wait for only a few cache misses at once, so they do it a few rows at a time,
// between stretches of arithmetic.
#pragma once

#include "fast_cpu/vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

// A Xeon gains from prefetching slices into the second-level cache, and from prefetching in the energy stage.
// A Zen 3 loses by both. The instruction set stands in for the make of the processor.
constexpr bool tuned_for_xeon = HWY_MAX_BYTES >= 64;

class Prefetch {
 public:
  Prefetch() = default;
  // `pitch` is in bytes, and `row_bytes` is from 1 to 256.
  Prefetch(const char* first, int64_t pitch, int rows, int64_t row_bytes)
      : row_(reinterpret_cast<uintptr_t>(first)), pitch_(pitch), last_byte_(row_bytes - 1), rows_(rows) {}

  // Prefetches the next few rows. A slice is converted, transformed, transposed and transformed again, and
  // each of these four passes prefetches `chunks` portions. The last portion may pass the slice's end, which
  // is harmless and saves a test for each row.
  template <int Portions = 1>
  HWY_INLINE void portion() {
    constexpr int count = Portions * side / (4 * chunks);
    if (rows_ <= 0) return;
    rows_ -= count;
    UNDULA_UNROLL
    for (int y = 0; y < count; ++y) next_row();
  }

  // Prefetches the rows that are left.
  HWY_INLINE void finish() {
    while (rows_ > 0) portion();
  }

 private:
  HWY_INLINE void prefetch_byte(uintptr_t byte) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside the array.
    __builtin_prefetch(reinterpret_cast<const char*>(row_ + byte), 0, tuned_for_xeon ? 2 : 3);
  }

  // A row is prefetched from its end, for the reason given at `load_values`. The addresses are at most a
  // cache line apart, so they touch every line of the row.
  HWY_INLINE void next_row() {
    prefetch_byte(last_byte_);
    if (HWY_UNLIKELY(last_byte_ >= 128)) {
      prefetch_byte(3 * last_byte_ / 4);
      prefetch_byte(last_byte_ / 4);
    }
    prefetch_byte(last_byte_ / 2);
    prefetch_byte(0);
    row_ += pitch_;
  }

  uintptr_t row_ = 0, pitch_ = 0, last_byte_ = 0;
  int rows_ = 0;
};

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
