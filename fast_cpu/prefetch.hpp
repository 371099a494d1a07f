// Hardware prefetchers do not follow rows as short as a block's, so kernels ask for a coming slice
// themselves: a few rows at a time between bouts of arithmetic, as a core holds only so many misses.
#pragma once

#include "fast_cpu/vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace undula::fast::HWY_NAMESPACE {

class Prefetch {
 public:
  Prefetch() = default;
  // In bytes. A row has 1 to 256 of them.
  Prefetch(const char* first, int64_t pitch, int rows, int row_bytes)
      : first_(first), pitch_(pitch), rows_(rows), last_byte_(row_bytes - 1) {}

  // A slice is converted, transformed, turned and transformed again, and each asks for `chunks` portions.
  HWY_INLINE void portion() { next_rows(side / (4 * chunks)); }
  HWY_INLINE void rest() { next_rows(side); }

 private:
  static HWY_INLINE void ask(const char* address) { __builtin_prefetch(address); }

  // Each row from its end, for the reason given at `load_values`.
  HWY_INLINE void next_rows(int count) {
    const int end = lesser(asked_ + count, rows_);
    for (int y = asked_; y < end; ++y) {
      const char* const row = first_ + y * pitch_;
      ask(row + last_byte_);
      if (last_byte_ >= 128) {
        ask(row + lesser(192, last_byte_));
        ask(row + 128);
      }
      ask(row + lesser(64, last_byte_));
      ask(row);
    }
    asked_ = end;
  }

  const char* first_ = nullptr;
  int64_t pitch_ = 0;
  int rows_ = 0, last_byte_ = 0, asked_ = 0;
};

}  // namespace undula::fast::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
